//! Databases.

use serde_json::{Value, json};

use super::form::{accept, choice, filled, integer, text};
use super::groups;
use super::reply::{Result, refusal, require};
use super::service::accept_service;
use super::store::{Object, short};
use super::world::Draft;
use crate::platforms::json::Fields;

/// Type, port, default memory and the versions on offer.
const ENGINES: [(&str, u16, u16, &str); 4] = [
    ("POSTGRESQL", 5432, 100, "13 14 15 16 17"),
    ("MYSQL", 3306, 512, "5.7 8 8.0 8.4"),
    ("MONGODB", 27017, 256, "4.4 5.0 6.0 7.0 8.0"),
    ("REDIS", 6379, 100, "6 6.2 7 7.0 7.2"),
];
const MODES: &str = "CONTAINER MANAGED";

pub fn database(draft: &Draft) -> Result<Value> {
    // An edit has neither field, so a change of either is silently lost.
    let fixed = accept(
        if draft.is_new() { draft.body } else { draft.old },
        [filled("type"), choice("mode", MODES).required()],
    )?;
    let engine = ENGINES.into_iter().find(|engine| fixed["type"] == engine.0);
    let (engine, port, memory, versions) =
        engine.ok_or_else(|| refusal(400, "body.type is not a database type"))?;
    let own = [
        filled("version"),
        choice("accessibility", "PRIVATE PUBLIC").or("PRIVATE"),
        integer("cpu", 10).or(250),
        integer("memory", 100).or(memory),
        integer("storage", 10).or(10),
        text("instance_type"),
        choice("disk_type", "gp2 gp3"),
    ];
    let fields = accept_service(draft, "database", own.into_iter().chain(groups::references()))?;

    let version = fields.text("version");
    let offered =
        draft.old["version"] == version || versions.split(' ').any(|offered| offered == version);
    require(offered, format!("{engine} {version} is not on offer; the versions are: {versions}"))?;
    require(
        fields.number("storage") >= draft.old.number("storage"),
        "A database's storage cannot shrink",
    )?;
    let managed = fixed["mode"] == "MANAGED";
    require(
        fields.has("instance_type") == managed,
        "instance_type is for managed databases, which all need one",
    )?;

    if draft.world.options.enforce_minimums {
        check_minimums(draft, &fields, managed && engine != "REDIS")?;
    }

    let sizes = match (managed, draft.world.options.managed_database_forgets_sizes) {
        (true, true) => json!({"cpu": 250, "memory": memory}),
        (true, false) => Value::Null,
        (false, _) => json!({"instance_type": "aws-ebs-gp3-0"}),
    };
    let host = match fields.text("accessibility") {
        "PUBLIC" => format!(
            "z{}-{}.{}",
            short(draft.id),
            engine.to_lowercase(),
            draft.world.domain_of(draft.parent)
        ),
        _ => "localhost".into(),
    };
    Ok(fields
        .with(fixed)
        .with(sizes)
        .with(json!({"host": host, "port": port, "disk_encrypted": managed})))
}

/// The console's minimums, which a database that is smaller already may stay below.
fn check_minimums(draft: &Draft, fields: &Value, has_cloud_disk: bool) -> Result<()> {
    let environment = draft.world.store.get(draft.parent);
    let is_on_gcp = environment.is_some_and(|it| it.fields["cloud_provider"]["provider"] == "GCP");
    for (field, least, applies) in [("storage", 20, has_cloud_disk), ("cpu", 250, is_on_gcp)] {
        let is_enough = fields.number(field) >= least || fields[field] == draft.old[field];
        require(is_enough || !applies, format!("{field} must be at least {least}"))?;
    }
    Ok(())
}

pub fn master_credentials(database: &Object) -> Value {
    let login = if database.fields["type"] == "REDIS" { "" } else { "qoveryadmin" };
    let password: String = database.id.chars().rev().filter(char::is_ascii_alphanumeric).collect();
    database
        .fields
        .only("host port")
        .with(json!({"login": login, "password": format!("pw{password}")}))
}

pub fn configurations() -> impl Iterator<Item = Value> {
    ENGINES.into_iter().map(|(engine, _, _, versions)| {
        let in_each_mode = |name| MODES.split(' ').map(move |mode| json!({"name": name, "supported_mode": mode}));
        json!({"database_type": engine, "version": versions.split(' ').flat_map(in_each_mode).collect::<Value>()})
    })
}
