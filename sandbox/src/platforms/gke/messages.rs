//! The messages that clients send, and how proto3 reads them from JSON.

use serde_json::{Map, Value as Json};

use self::Type::*;
use super::status::{Answer, invalid, require};

#[derive(Clone, Copy)]
pub enum Type {
    Text,
    Bool,
    Int32,
    Int64,
    TextMap,
    Enum(&'static [&'static str]),
    List(&'static Type),
    Message(&'static [(&'static str, Type)]),
    Required(&'static Type),
    /// Set by the server. Accepted, and ignored.
    Output,
}

const NEEDED: Type = Required(&Text);
const SSH: Type = Required(&Message(&[("authorizedKey", NEEDED)]));
const DISK: Type = Message(&[("sizeGib", Int32)]);
const PROXY: Type = Message(&[("resourceGroupId", Text), ("secretId", Text)]);
const CONFIG_ENCRYPTION: Type = Message(&[("keyId", NEEDED), ("publicKey", Text)]);
const SWITCH: Type = Message(&[("enabled", Bool)]);

/// The outputs that all three resources have.
const RECORD: [&str; 5] = ["name", "uid", "reconciling", "createTime", "updateTime"];

pub const CLIENT: Type = Message(&[
    ("tenantId", NEEDED),
    ("applicationId", NEEDED),
    ("annotations", TextMap),
    ("pemCertificate", Output),
]);

const CONTROL_PLANE: Type = Message(&[
    ("version", NEEDED),
    ("subnetId", Text),
    ("endpointSubnetId", Text),
    ("vmSize", Text),
    ("sshConfig", SSH),
    ("rootVolume", DISK),
    ("mainVolume", DISK),
    ("databaseEncryption", Message(&[("keyId", NEEDED)])),
    ("proxyConfig", PROXY),
    ("configEncryption", CONFIG_ENCRYPTION),
    ("tags", TextMap),
    (
        "replicaPlacements",
        List(&Message(&[("subnetId", NEEDED), ("azureAvailabilityZone", NEEDED)])),
    ),
]);

const NETWORKING: Type = Message(&[
    ("virtualNetworkId", NEEDED),
    ("podAddressCidrBlocks", Required(&List(&Text))),
    ("serviceAddressCidrBlocks", Required(&List(&Text))),
    ("serviceLoadBalancerSubnetId", Text),
]);

const AUTHORIZATION: Type = Message(&[
    ("adminUsers", List(&Message(&[("username", NEEDED)]))),
    ("adminGroups", List(&Message(&[("group", NEEDED)]))),
]);

const COMPONENTS: Type =
    Message(&[("enableComponents", List(&Enum(&["SYSTEM_COMPONENTS", "WORKLOADS"])))]);

pub const CLUSTER: Type = Message(&[
    ("description", Text),
    ("annotations", TextMap),
    ("azureRegion", NEEDED),
    ("resourceGroupId", NEEDED),
    ("azureClient", Text),
    ("azureServicesAuthentication", Message(&[("tenantId", NEEDED), ("applicationId", NEEDED)])),
    ("networking", Required(&NETWORKING)),
    ("controlPlane", Required(&CONTROL_PLANE)),
    ("authorization", Required(&AUTHORIZATION)),
    ("fleet", Required(&Message(&[("project", NEEDED), ("membership", Output)]))),
    ("loggingConfig", Message(&[("componentConfig", COMPONENTS)])),
    ("monitoringConfig", Message(&[("managedPrometheusConfig", SWITCH)])),
    ("etag", Output),
    ("state", Output),
    ("errors", Output),
    ("endpoint", Output),
    ("clusterCaCertificate", Output),
    ("workloadIdentityConfig", Output),
    ("managedResources", Output),
]);

const TAINT: Type = Message(&[
    ("key", NEEDED),
    ("value", NEEDED),
    ("effect", Required(&Enum(&["NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"]))),
]);

const NODE_CONFIG: Type = Message(&[
    ("vmSize", Text),
    ("rootVolume", DISK),
    ("imageType", Text),
    ("sshConfig", SSH),
    ("proxyConfig", PROXY),
    ("configEncryption", CONFIG_ENCRYPTION),
    ("tags", TextMap),
    ("labels", TextMap),
    ("taints", List(&TAINT)),
]);

const AUTOSCALING: Type =
    Message(&[("minNodeCount", Required(&Int32)), ("maxNodeCount", Required(&Int32))]);

pub const NODE_POOL: Type = Message(&[
    ("version", NEEDED),
    ("annotations", TextMap),
    ("subnetId", NEEDED),
    ("azureAvailabilityZone", Text),
    ("config", Required(&NODE_CONFIG)),
    ("autoscaling", Required(&AUTOSCALING)),
    ("maxPodsConstraint", Required(&Message(&[("maxPodsPerNode", Required(&Int64))]))),
    ("management", Message(&[("autoRepair", Bool)])),
    ("etag", Output),
    ("state", Output),
    ("errors", Output),
]);

impl Type {
    /// A resource as the server would write it back: without outputs, zeros or empty values.
    pub fn parse_resource(self, mut body: Json) -> Answer {
        let fields =
            body.as_object_mut().ok_or_else(|| invalid("Invalid JSON payload received."))?;
        fields.retain(|key, _| !RECORD.contains(&key.as_str()));
        self.parse(&body, "")
    }

    /// Refuses a parsed `value` that lacks a required field.
    pub fn check_complete(self, value: &Json, path: &str) -> Answer<()> {
        match (self, value) {
            (Required(_), Json::Null) => Err(invalid(format!("Field '{path}' is required."))),
            (Required(inner), _) => inner.check_complete(value, path),
            (List(item), Json::Array(items)) => {
                items.iter().try_for_each(|each| item.check_complete(each, path))
            }
            (Message(fields), Json::Object(_)) => fields.iter().try_for_each(|(name, field)| {
                field.check_complete(&value[name], &below(path, name))
            }),
            _ => Ok(()),
        }
    }

    fn parse(self, value: &Json, path: &str) -> Answer {
        let mistyped = || invalid(format!("Invalid value at '{path}'."));
        let integer =
            || value.as_i64().or_else(|| value.as_str()?.parse().ok()).ok_or_else(mistyped);
        Ok(match (self, value) {
            (Output, _) | (_, Json::Null) => Json::Null,
            (Required(inner), _) => inner.parse(value, path)?,
            (Text, Json::String(text)) => (!text.is_empty()).then(|| value.clone()).into(),
            (Bool, Json::Bool(set)) => set.then_some(true).into(),
            (Int32, _) => {
                let number = i32::try_from(integer()?).map_err(|_| mistyped())?;
                (number != 0).then_some(number).into()
            }
            (Int64, _) => Some(integer()?).filter(|n| *n != 0).map(|n| n.to_string()).into(),
            (Enum(names), Json::String(name)) if names.contains(&name.as_str()) => value.clone(),
            (TextMap, Json::Object(entries)) if entries.values().all(Json::is_string) => {
                (!entries.is_empty()).then(|| value.clone()).into()
            }
            (List(item), Json::Array(items)) => {
                let items = items.iter().map(|each| item.parse(each, path));
                Some(items.collect::<Answer<Vec<_>>>()?).filter(|items| !items.is_empty()).into()
            }
            (Message(fields), Json::Object(given)) => {
                let mut parsed = Map::new();
                for (key, value) in given {
                    let name = camel_case(key);
                    let field = fields.iter().find(|(known, _)| *known == name);
                    require(field.is_some(), format!("Unknown name \"{key}\" at '{path}'."))?;
                    let value =
                        field.map_or(Output, |field| field.1).parse(value, &below(path, key))?;
                    parsed.extend((!value.is_null()).then_some((name, value)));
                }
                parsed.into()
            }
            _ => return Err(mistyped()),
        })
    }
}

/// Proto3 JSON takes a field's name in either spelling.
pub fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |mut name, word| {
        let mut letters = word.chars();
        name.extend(letters.next().map(|letter| letter.to_ascii_uppercase()));
        name + letters.as_str()
    })
}

fn below(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}
