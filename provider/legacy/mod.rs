//! Stands in for pulumi-qovery, whose SDKs then run unchanged. See `docs/migrating.md`.
//!
//! The properties and IDs are ours already, so only tokens, the one setting and three defaults
//! are translated.

mod schema;

use std::ffi::OsStr;
use std::path::Path;

use async_trait::async_trait;
use flotilla::operation::{Error, Result};
use flotilla::resource::recover::Role;
use flotilla::resource::{
    Call, Checked, Differences, Existing, Failure, Listed, Naming, Provider, Rejection, Service,
    State, Value, Wanted,
};

pub use self::schema::translate;

/// pulumi-qovery's last release. The engine warns of a plugin older than the SDK.
const VERSION: &str = "0.41.0";
const OLD_MODULE: &str = "qovery:index/";
const OUR_MODULE: &str = "flotilla:qovery:";

/// Whether the binary stands in for pulumi-qovery. The engine never names the package, so the
/// binary's file name decides.
pub fn is_asked_for(program: &OsStr) -> bool {
    Path::new(program).file_stem().is_some_and(|name| name == "pulumi-resource-qovery")
}

pub const ROLE: Role = Role { name: "qovery", settings: our_config };

pub struct StandIn(pub Provider);

/// `qovery:index/gitToken:GitToken` is `flotilla:qovery:GitToken`, and likewise for functions.
fn ours(mut call: Call) -> Call {
    if let Some((_, name)) = call.token.strip_prefix(OLD_MODULE).and_then(|it| it.split_once(':')) {
        call.token = format!("{OUR_MODULE}{name}");
    }
    call
}

/// Moves `token` to `qovery.token`.
fn our_config(config: &Value) -> Value {
    let (mut qovery, mut ours) = (Value::empty_object(), Value::empty_object());
    qovery.set("token", config.get("token").cloned());
    ours.set("qovery", Some(qovery));
    ours
}

/// Fills in what pulumi-qovery did unasked and Flotilla does not.
fn with_old_defaults(token: &str, old: &Value, mut inputs: Value) -> Value {
    let is_new = old.entries().is_empty();
    without_certificates(old, &mut inputs);
    let (key, default) = match token.strip_prefix(OUR_MODULE) {
        Some("Environment") => ("redeployOnChange", Value::Bool(true)),
        // Only a new database gets the old default. One that has since been made private must stay
        // so.
        Some("Database") if is_new => ("accessibility", Value::Text("PUBLIC".to_owned())),
        _ => return inputs,
    };
    if inputs.get(key).is_none() {
        inputs.set(key, Some(default));
    }
    inputs
}

/// A new domain gets no certificate unless the program asks for one. Others keep what they had.
fn without_certificates(old: &Value, inputs: &mut Value) {
    const DOMAINS: &str = "customDomains";
    const KEY: &str = "generateCertificate";
    let name = |domain: &Value| Some(domain.get("domain")?.text()?.to_lowercase());
    let Some(mut domains) = inputs.get(DOMAINS).cloned() else { return };
    let Value::List(items) = domains.peek_mut() else { return };
    // A name that is not known yet may turn out to be one of the old ones.
    for domain in items.iter_mut().filter(|it| it.get(KEY).is_none() && name(it).is_some()) {
        let mut old = old.get(DOMAINS).into_iter().flat_map(Value::items);
        let before = old.find(|old| name(old) == name(domain));
        domain.set(KEY, before.map_or(Some(Value::Bool(false)), |old| old.get(KEY).cloned()));
    }
    inputs.set(DOMAINS, Some(domains));
}

/// Advice must name the setting that this package reads.
fn reworded(text: &str) -> String {
    text.replace("--path flotilla:qovery.token", "qovery:token")
        .replace("flotilla:qovery.token", "qovery:token")
}

fn old_error(error: Error) -> Error {
    Error::new(reworded(&error.to_string())).with_kind(error.kind())
}

fn old_failure(failure: Failure) -> Failure {
    match failure {
        Failure::Plain(error) => old_error(error).into(),
        Failure::Partial { state, reasons } => {
            Failure::Partial { state, reasons: reasons.iter().map(|it| reworded(it)).collect() }
        }
    }
}

#[async_trait]
impl Service for StandIn {
    fn version(&self) -> &str {
        VERSION
    }

    fn schema(&self) -> String {
        let ours = serde_json::from_str(&self.0.schema()).unwrap_or_default();
        translate(&ours).to_string()
    }

    fn check_config(&self, mut config: Value) -> Checked {
        let mut rejections = self.0.check_config(our_config(&config)).rejections;
        rejections.iter_mut().for_each(|each| each.reason = reworded(&each.reason));
        config.set("token", config.get("token").cloned().map(Value::into_secret));
        Checked { inputs: config, rejections }
    }

    fn diff_config(&self, old: Value, new: Value) -> Differences {
        let mut differences = Differences::default();
        for key in ["token", "version"] {
            if old.get(key).map(Value::peek) != new.get(key).map(Value::peek) {
                differences.force_update(key);
            }
        }
        differences
    }

    fn configure(&self, config: Value, engine_address: Option<&str>) {
        self.0.configure(our_config(&config), engine_address);
    }

    fn check(&self, call: Call, old: Value, new: Value, naming: Naming) -> Result<Checked> {
        let call = ours(call);
        let new = with_old_defaults(&call.token, &old, new);
        self.0.check(call, old, new, naming)
    }

    async fn diff(&self, call: Call, existing: Existing, wanted: Wanted) -> Result<Differences> {
        self.0.diff(ours(call), existing, wanted).await.map_err(old_error)
    }

    async fn create(&self, call: Call, inputs: Value, preview: bool) -> Result<State, Failure> {
        self.0.create(ours(call), inputs, preview).await.map_err(old_failure)
    }

    async fn read(&self, call: Call, existing: Existing) -> Result<Option<State>, Failure> {
        self.0.read(ours(call), existing).await.map_err(old_failure)
    }

    async fn update(
        &self,
        call: Call,
        existing: Existing,
        wanted: Wanted,
        preview: bool,
    ) -> Result<State, Failure> {
        self.0.update(ours(call), existing, wanted, preview).await.map_err(old_failure)
    }

    async fn delete(&self, call: Call, existing: Existing) -> Result<()> {
        self.0.delete(ours(call), existing).await.map_err(old_error)
    }

    async fn invoke(&self, call: Call, arguments: Value) -> Result<Result<Value, Vec<Rejection>>> {
        self.0.invoke(ours(call), arguments).await.map_err(old_error)
    }

    async fn list(&self, call: Call, query: Value) -> Result<Vec<Listed>> {
        self.0.list(ours(call), query).await.map_err(old_error)
    }
}
