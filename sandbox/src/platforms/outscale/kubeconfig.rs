//! Issues kubeconfigs, each with a new client certificate.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use crypto_box::PublicKey;
use crypto_box::aead::OsRng;
use serde_json::{Value as Json, json};

use super::account::Account;
use super::clusters;
use super::refusal::{Answer, Refusal, refuse_if};
use crate::authority::Authority;
use crate::message::Request;
use crate::platforms::json::Fields;
use crate::platforms::kubernetes::{Kubernetes, kubeconfig};
use crate::platforms::new_id;

pub struct Issuer {
    pub authority: Arc<Authority>,
    pub server: String,
    pub kubernetes: Option<Arc<Kubernetes>>,
}

impl Issuer {
    pub fn issue(&self, account: &mut Account, id: &str, request: &Request) -> Answer {
        for (parameter, plural) in [("user", "Usernames"), ("group", "Group names")] {
            let name = request.query(parameter).unwrap_or_default();
            let details = format!(
                "Invalid {parameter} '{name}': {plural} cannot start with 'system:' or 'oks:' as \
                 these are reserved."
            );
            refuse_if(name.starts_with("system:") || name.starts_with("oks:"), 422, details)?;
        }
        let lifetime = lifetime(request.query("ttl").as_deref().unwrap_or("1w"));
        let lifetime =
            lifetime.ok_or_else(|| Refusal::malformed(&["query", "ttl"], "not a duration"))?;
        let cluster = clusters::reachable(account, id)?;
        let details = "The cluster is currently being created and is not yet available. Please try \
                       in few minutes.";
        refuse_if(cluster.is_deploying(), 503, details)?;

        let plain = self.write(&cluster.fields, request, lifetime);
        let plain = plain.map_err(|error| Refusal::new(500, error.to_string()))?;
        let kubeconfig =
            match request.header("x-encrypt-nacl").filter(|_| request.method() == "POST") {
                Some(key) => {
                    sealed(&plain, key).ok_or_else(|| Refusal::new(400, "Invalid public key"))?
                }
                None => plain,
            };
        Ok(json!({ "Cluster": { "request_id": new_id(), "data": { "kubeconfig": kubeconfig } } }))
    }

    fn write(
        &self,
        cluster: &Json,
        request: &Request,
        lifetime: Duration,
    ) -> crate::platform::Result<String> {
        let user = request.query("user").unwrap_or("admin".into());
        let group = request.query("group").unwrap_or("system:masters".into());
        let identity = self.authority.client(&user, &group, lifetime)?;
        if let Some(kubernetes) = &self.kubernetes {
            kubernetes.admit(cluster.text("id"), &identity)?;
        }
        let credentials = json!({
            "client-certificate-data": BASE64_STANDARD.encode(identity.certificate.pem()),
            "client-key-data": BASE64_STANDARD.encode(identity.key.serialize_pem()),
        });
        kubeconfig(&self.authority, &self.server, [&user, cluster.text("name")], credentials)
    }
}

fn lifetime(ttl: &str) -> Option<Duration> {
    let mut units = [('h', 1), ('d', 24), ('w', 24 * 7)].into_iter();
    let (count, hours) = units.find_map(|(unit, hours)| Some((ttl.strip_suffix(unit)?, hours)))?;
    Some(Duration::from_secs(u64::from(count.parse::<u16>().ok()?) * hours * 3600))
}

fn sealed(plain: &str, public_key: &str) -> Option<String> {
    let key = PublicKey::from_slice(&BASE64_STANDARD.decode(public_key).ok()?).ok()?;
    Some(BASE64_STANDARD.encode(key.seal(&mut OsRng, plain.as_bytes()).ok()?))
}
