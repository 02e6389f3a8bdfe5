//! The lists that hang off a service and have calls of their own: its custom domains and its
//! deployment restrictions.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::json::entries;
use crate::net::write_once;
use crate::operation::{During, Operation, Result};
use crate::qovery::client::{Collection, Qovery, into_results, may_be_missing};
use crate::resource::Flag::*;
use crate::resource::{Case, Model, choices, flags};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Domains {
    /// Domains of your own that lead to the service's public ports.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["domain"]), NotSent]))]
    pub custom_domains: Vec<CustomDomain>,
}

/// A domain of your own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CustomDomain {
    /// The domain's ID.
    #[schemars(transform = flags([Output, Stable]))]
    id: Option<String>,
    /// The domain name.
    #[schemars(length(min = 1), transform = IgnoresCase)]
    domain: String,
    /// Whether Qovery gets it a TLS certificate. For a new domain it does, unless this is false.
    #[schemars(transform = ServerFilled)]
    generate_certificate: Option<bool>,
    /// Whether a CDN stands in front, so that Qovery cannot check the DNS record.
    #[schemars(transform = ServerFilled)]
    use_cdn: Option<bool>,
    /// What the domain's CNAME record must point to.
    #[schemars(transform = flags([Output, Stable]))]
    validation_domain: Option<String>,
    /// How far Qovery has got with checking that record.
    #[schemars(transform = Output)]
    status: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Restrictions {
    /// Which commits are deployed by themselves, judged by the files that they change.
    #[serde(default)]
    #[schemars(transform = flags([KeyedBy(&["mode", "type", "value"]), NotSent]))]
    pub deployment_restrictions: Vec<DeploymentRestriction>,
}

/// A rule on which commits are deployed by themselves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeploymentRestriction {
    /// The rule's ID.
    #[schemars(transform = flags([Output, Stable]))]
    id: Option<String>,
    /// Whether a match counts for or against deploying.
    mode: RestrictionMode,
    /// What is matched.
    r#type: RestrictionType,
    /// A path in the repository.
    #[schemars(length(min = 1))]
    value: String,
}

choices! {
    /// What a deployment restriction does with the commits that it matches.
    enum RestrictionMode {
        /// Only they are deployed.
        Match = "MATCH",
        /// They are not deployed.
        Exclude = "EXCLUDE",
    }
}

choices! {
    /// What a deployment restriction matches.
    open enum RestrictionType {
        Path = "PATH",
    }
}

pub trait Attachment: Model + PartialEq {
    /// The list's path below the service.
    const PATH: &'static str;
    const NOUN: &'static str;

    /// `None` for one that is yet to be made.
    fn id(&self) -> Option<&str>;

    fn name(&self) -> &str;

    fn body(&self) -> Json {
        Case::Snake.body(self)
    }
}

impl Attachment for CustomDomain {
    const PATH: &'static str = "customDomain";
    const NOUN: &'static str = "custom domain";

    fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    fn name(&self) -> &str {
        &self.domain
    }

    fn body(&self) -> Json {
        let generate_certificate = self.generate_certificate.or(Some(true));
        Case::Snake.body(&Self { generate_certificate, ..self.clone() })
    }
}

impl Attachment for DeploymentRestriction {
    const PATH: &'static str = "deploymentRestriction";
    const NOUN: &'static str = "deployment restriction";

    fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    fn name(&self) -> &str {
        &self.value
    }
}

/// The attachments of one service.
pub struct Attachments<'a> {
    pub qovery: &'a Qovery,
    pub services: &'a Collection,
    pub service_id: &'a str,
}

impl Attachments<'_> {
    pub async fn list<A: Attachment>(&self, op: &Operation) -> Result<Vec<Json>> {
        let path = self.services.path(self.service_id, &[A::PATH]);
        let answer = self.qovery.get(&path).fetch(op).await;
        answer.and_then(into_results).during(format_args!("reading the {}s", A::NOUN))
    }

    pub async fn write<A: Attachment>(
        &self,
        op: &Operation,
        wanted: &[A],
        live: &[A],
    ) -> Result<()> {
        let step = |verb, item: &A| format!("{verb} the {} `{}`", A::NOUN, item.name());
        let kept: HashSet<_> = wanted.iter().map(A::id).collect();
        for old in live {
            if let Some(id) = old.id().filter(|_| !kept.contains(&old.id())) {
                self.delete::<A>(op, id).await.during(step("deleting", old))?;
            }
        }
        let live: HashMap<_, _> = live.iter().map(|old| (old.id(), old)).collect();
        for new in wanted {
            match new.id() {
                None => self.create(op, new).await.during(step("adding", new))?,
                Some(_) if live.get(&new.id()) == Some(&new) => {}
                Some(id) => {
                    let path = self.services.path(self.service_id, &[A::PATH, id]);
                    let saved = self.qovery.put(&path).json(&new.body()).send(op).await;
                    saved.during(step("changing", new))?;
                }
            }
        }
        Ok(())
    }

    async fn create<A: Attachment>(&self, op: &Operation, new: &A) -> Result<()> {
        let (path, body) = (self.services.path(self.service_id, &[A::PATH]), &new.body());
        let send = || async { self.qovery.post(&path).json(body).send(op).await.map(drop) };
        let find = |op: Operation| async move {
            let is_it = |listed: &Json| entries(body).all(|(field, value)| listed[field] == *value);
            Ok(self.list::<A>(&op).await?.iter().any(is_it).then_some(()))
        };
        write_once(op, send, find).await
    }

    async fn delete<A: Attachment>(&self, op: &Operation, id: &str) -> Result<()> {
        let path = self.services.path(self.service_id, &[A::PATH, id]);
        let Err(error) = self.qovery.delete(&path).send(op).await else { return Ok(()) };
        if may_be_missing(&error) && !self.list::<A>(op).await?.iter().any(|it| it["id"] == id) {
            return Ok(());
        }
        Err(error)
    }
}
