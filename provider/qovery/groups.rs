//! Kubernetes annotations and labels, in groups that services and clusters attach.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::client::ObjectType;
use super::record::Record;
use crate::json::{items, text};
use crate::operation::Result;
use crate::resource::Case::Snake;
use crate::resource::Flag::{KeyedBy, Set};
use crate::resource::{Description, Nothing, choices};

/// Annotations that Qovery puts on the Kubernetes objects of each service that lists this group in
/// `annotationsGroupIds`.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AnnotationsGroup {
    /// The annotations, by key.
    annotations: BTreeMap<String, String>,
    /// The kinds of Kubernetes object that get them.
    #[schemars(transform = Set)]
    scopes: Vec<AnnotationsGroupScope>,
}

choices! {
    /// A kind of Kubernetes object that can be annotated.
    pub open enum AnnotationsGroupScope {
        /// Deployments.
        Deployments = "DEPLOYMENTS",
        /// StatefulSets.
        StatefulSets = "STATEFUL_SETS",
        /// Services.
        Services = "SERVICES",
        /// Ingresses.
        Ingress = "INGRESS",
        /// Routes of the Gateway API.
        GatewayApiRoutes = "GATEWAY_API_ROUTES",
        /// Horizontal pod autoscalers.
        Hpa = "HPA",
        /// Pods.
        Pods = "PODS",
        /// Secrets.
        Secrets = "SECRETS",
        /// Jobs.
        Jobs = "JOBS",
        /// CronJobs.
        CronJobs = "CRON_JOBS",
    }
}

impl Record for AnnotationsGroup {
    const KIND: &'static ObjectType =
        &ObjectType::in_organization("annotations group", &["annotationsGroups"]);
    type Outputs = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "AnnotationsGroup")
            .alias("qovery:index/annotationsGroup:AnnotationsGroup")
            .lookup_ignores(&["annotations", "scopes"])
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 annotations:\n  prometheus.io/scrape: \"true\"\n\
                 scopes: [PODS]",
            )
    }

    fn body(&self) -> Result<Json> {
        let pairs = self.annotations.iter().map(|(key, value)| json!({"key": key, "value": value}));
        Ok(json!({ "annotations": pairs.collect::<Json>(), "scopes": self.scopes }))
    }

    fn seen(answer: &Json, _: &Self) -> Result<Self> {
        let pairs = items(&answer["annotations"]).iter();
        let pairs = pairs.map(|pair| (text(&pair["key"]).into(), text(&pair["value"]).into()));
        Ok(Self { annotations: pairs.collect(), ..Snake.read(answer)? })
    }
}

/// Labels that Qovery puts on the Kubernetes objects of each service or cluster that lists this
/// group in `labelsGroupIds`.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LabelsGroup {
    /// The labels, in any order.
    #[schemars(transform = KeyedBy(&["key"]))]
    labels: Vec<LabelsGroupLabel>,
}

/// One label of a group.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LabelsGroupLabel {
    /// The label's key.
    #[schemars(length(min = 1))]
    key: String,
    /// The label's value.
    value: String,
    /// Whether the cloud resources that Qovery makes get it as a tag too.
    propagate_to_cloud_provider: bool,
}

impl Record for LabelsGroup {
    const KIND: &'static ObjectType =
        &ObjectType::in_organization("labels group", &["labelsGroups"]);
    type Outputs = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "LabelsGroup")
            .alias("qovery:index/labelsGroup:LabelsGroup")
            .lookup_ignores(&["labels"])
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 labels:\n  - {key: team, value: shop, propagateToCloudProvider: true}",
            )
    }
}
