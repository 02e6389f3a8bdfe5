//! A cluster's DNS provider.

use serde_json::{Value, json};

use super::cluster;
use super::form::{accept, choice, filled, flag, object, text};
use super::reply::{Result, ok};
use super::routes::Call;
use super::store::Kind;
use super::world::World;
use crate::platforms::json::Fields;

impl World {
    pub fn dns_route(&mut self, call: &Call, id: &str) -> Result {
        self.find(Kind::Cluster, id)?;
        match call.method {
            "GET" => {}
            "PUT" => self.set_extra(id, "dns_provider", dns_request(&call.body["dns_provider"])?),
            _ => return call.unknown(),
        }
        let saved = self.find(Kind::Cluster, id)?.extras["dns_provider"].clone();
        let mut shown = json!({"provider": "QOVERY", "domain": cluster::domain(id)}).with(saved);
        shown.remove("api_token");
        if let Some(credentials) = shown.get_mut("credentials") {
            credentials.remove("aws_secret_access_key");
        }
        ok(json!({"dns_provider": shown}))
    }
}

fn dns_request(provider: &Value) -> Result<Value> {
    let mut form =
        vec![choice("provider", "QOVERY CLOUDFLARE ROUTE53").required(), filled("domain")];
    match provider.text("provider") {
        "CLOUDFLARE" => {
            form.extend([filled("email"), filled("api_token"), flag("proxied").or(false)])
        }
        "ROUTE53" => {
            let keys = [
                choice("type", "STATIC").required(),
                filled("aws_access_key_id"),
                filled("aws_secret_access_key"),
            ];
            form.extend([
                object("credentials", keys).required(),
                filled("aws_region"),
                text("hosted_zone_id"),
            ]);
        }
        _ => {}
    }
    accept(provider, form)
}
