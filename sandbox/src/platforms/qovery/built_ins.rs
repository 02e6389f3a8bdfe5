//! The variables that Qovery derives from projects, environments and services. Hosts are known only through them.

use serde_json::json;

use super::store::{Kind, Object, short};
use super::variables::placement;
use super::world::World;
use super::{cluster, database};
use crate::platforms::json::Fields;
use crate::platforms::new_id;

/// Which endings of a key are secret, and which only its own service sees.
const SECRET: [&str; 3] = ["_PASSWORD", "_DATABASE_URL", "_DATABASE_URL_INTERNAL"];
const PRIVATE: [&str; 2] = ["_NAME", "_TAG"];

impl World {
    pub fn domain_of(&self, environment: &str) -> String {
        cluster::domain(self.store.get(environment).map_or("", |it| it.fields.text("cluster_id")))
    }

    /// Brings an object's built-ins in line with it. Those that stay keep their IDs, and so their aliases.
    pub fn refresh_built_ins(&mut self, id: &str) {
        let Some(owner) = self.store.get(id).cloned() else { return };
        let mut stale: Vec<_> = self.store.children(id, Kind::BuiltIn).cloned().collect();
        for (key, value) in self.built_ins(&owner) {
            let ends_in = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
            let fields = json!({"key": key, "value": value, "is_secret": ends_in(&SECRET), "description": ""});
            let fields = fields.with(placement(&owner, "BUILT_IN"));
            if let Some(place) = stale.iter().position(|old| old.fields["key"] == key) {
                self.store.replace(&stale.swap_remove(place).id, fields);
            } else {
                let variable = self.store.insert(Kind::BuiltIn, id, &new_id(), fields);
                (variable.automatic, variable.extras) =
                    (true, json!({"shared": owner.kind == Kind::Database || !ends_in(&PRIVATE)}));
            }
        }
        for variable in stale {
            self.store.remove(&variable.id);
        }
    }

    fn built_ins(&self, owner: &Object) -> Vec<(String, String)> {
        let (fields, id) = (&owner.fields, short(&owner.id));
        let (prefix, entries) = match owner.kind {
            Kind::Project => (String::new(), vec![("PROJECT_ID", owner.id.clone())]),
            Kind::Environment => {
                let entries = vec![
                    ("ENVIRONMENT_ID", owner.id.clone()),
                    ("ENVIRONMENT_NAME", owner.name().into()),
                    ("ENVIRONMENT_TYPE", fields.text("mode").into()),
                    ("CLOUD_PROVIDER", fields["cloud_provider"].text("provider").into()),
                    ("CLOUD_PROVIDER_REGION", fields["cloud_provider"].text("cluster").into()),
                    ("KUBERNETES_NAMESPACE_NAME", format!("z{}-z{id}", short(&owner.parent))),
                ];
                (String::new(), entries)
            }
            Kind::Database => (format!("{}_Z{id}_", fields.text("type")), connection(owner)),
            kind if kind.is_service() => {
                (format!("{}_Z{id}_", kind.upper()), self.addresses(owner))
            }
            _ => return Vec::new(),
        };
        entries
            .into_iter()
            .map(|(name, value)| (format!("QOVERY_{prefix}{name}").to_uppercase(), value))
            .collect()
    }

    fn addresses(&self, service: &Object) -> Vec<(&'static str, String)> {
        let id = short(&service.id);
        let mut entries = vec![("NAME", service.name().to_owned())];
        entries.extend(service.fields["tag"].as_str().map(|tag| ("TAG", tag.to_owned())));
        let stem = match service.kind {
            Kind::Application | Kind::Container => "app",
            Kind::Helm => "helm",
            _ => return entries,
        };
        entries.push(("HOST_INTERNAL", format!("{stem}-z{id}")));
        if service.fields.items("ports").iter().any(|port| port.has("external_port")) {
            let host = format!(
                "z{id}-z{}-gtw.{}",
                short(&service.parent),
                self.domain_of(&service.parent)
            );
            entries.push(("HOST_EXTERNAL", host));
        }
        entries
    }
}

fn connection(database: &Object) -> Vec<(&'static str, String)> {
    let account = database::master_credentials(database);
    let (login, password, port) =
        (account.text("login"), account.text("password"), account.number("port"));
    let scheme = database.fields.text("type").to_lowercase();
    let internal = format!("z{}-{scheme}", short(&database.id));
    let url = |host: &str| format!("{scheme}://{login}:{password}@{host}:{port}");
    vec![
        ("DATABASE_URL", url(account.text("host"))),
        ("DATABASE_URL_INTERNAL", url(&internal)),
        ("HOST", account.text("host").into()),
        ("HOST_INTERNAL", internal),
        ("DEFAULT_DATABASE_NAME", if scheme == "postgresql" { "postgres" } else { &scheme }.into()),
        ("PORT", port.to_string()),
        ("LOGIN", login.into()),
        ("PASSWORD", password.into()),
    ]
}
