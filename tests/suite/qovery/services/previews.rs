//! Copies of environments, and variables that are resources of their own.

use harness::values::merged;
use harness::{Resource, Step};
use serde_json::{Value as Json, json};

use super::{Site, item};

fn variable(site: &Site, parent: &str, inputs: Json) -> (Resource, Json) {
    let inputs = merged(&json!({ "parentId": parent }), &inputs);
    let resource =
        site.plugin.resource("qovery:EnvironmentVariable", inputs["key"].as_str().unwrap());
    (resource.created(inputs.clone()), inputs)
}

#[test]
fn deleting_a_copy_spares_the_source_and_what_terraform_has_made() {
    let site = Site::new();
    let public = json!([{ "internalPort": 80, "publiclyAccessible": true }]);
    let web = site.create("Container", json!({ "name": "web", "ports": public }));
    site.create("TerraformService", json!({ "name": "infra" }));
    let before = site.sandbox.objects().len();

    let inputs = json!({ "sourceEnvironmentId": site.environment, "mode": "PREVIEW" });
    let mut copy = site.plugin.resource("qovery:EnvironmentClone", "pr").created(inputs.clone());
    let outputs = copy.outputs();
    let [web_id, infra_id] = ["web", "infra"].map(|it| outputs["serviceIds"][it].as_str().unwrap());
    assert_ne!(web_id, web.resource.id());
    assert_eq!(outputs["internalHosts"], json!({ "web": format!("app-z{}", &web_id[..8]) }));
    assert!(outputs["externalHosts"]["web"].as_str().unwrap().contains(&web_id[..8]));
    copy.assert_settled(&inputs);
    site.plugin
        .list("qovery:EnvironmentClone", json!({}))
        .unwrap_err()
        .mentions(&["cannot be listed"]);

    let (mark, id) = (site.sandbox.mark(), copy.id());
    copy.destroy().unwrap();
    let deletes: Vec<_> =
        site.sandbox.requests_since(mark).into_iter().filter(|it| it.is_write()).collect();
    let paths: Vec<_> = deletes.iter().map(|it| it.path.clone()).collect();
    assert_eq!(paths, [format!("/terraform/{infra_id}"), format!("/environment/{id}")]);
    assert!(format!("{:?}", deletes[0].query).contains("SKIP_DESTROY"));
    assert_eq!(site.sandbox.objects().len(), before);
}

#[test]
fn an_imported_copy_keeps_an_environments_guards() {
    let site = Site::new();
    site.create("Container", json!({ "name": "web" }));
    let other = site.create("Environment", json!({}));
    let mut copy = site.plugin.resource("qovery:EnvironmentClone", "staging");
    let imported = copy.import(&site.environment).unwrap();
    let inputs = merged(&imported, &json!({ "sourceEnvironmentId": other.resource.id() }));
    copy.up(&inputs).unwrap();
    copy.refresh().unwrap();
    let moved =
        merged(&inputs, &json!({ "projectId": site.create("Project", json!({})).resource.id() }));
    copy.preview(&moved).unwrap_err().mentions(&["forceDestroy"]);
    site.plugin.configure(&json!({}));
    copy.destroy().unwrap_err().mentions(&["still holds services: `web`"]);
}

#[test]
fn a_parents_own_lists_leave_a_variable_alone() {
    let site = Site::new();
    let own = |value: &str| json!({ "environmentVariables": [{ "key": "OWN", "value": value }], "secrets": [] });
    let mut environment = site.create("Environment", own("1"));
    let (id, in_it) =
        (environment.resource.id(), json!({ "environmentId": environment.resource.id() }));
    let web = site.create("Container", in_it).resource.id();
    let overriding = json!({ "scope": "CONTAINER", "isOverride": true });
    let mut all = [
        variable(&site, &id, json!({ "key": "PLAIN", "value": "", "description": "Ours" })),
        variable(&site, &id, json!({ "key": "HIDDEN", "secretValue": "hush-variable" })),
        variable(&site, &id, json!({ "key": "ALIAS", "aliasOf": "HIDDEN" })),
        variable(&site, &id, json!({ "key": "FILE", "value": "text", "mountPath": "/etc/file" })),
        variable(&site, &web, merged(&overriding, &json!({ "key": "OWN", "value": "3" }))),
    ];
    environment.assert_settled();
    assert_eq!(environment.edit(own("2")).len(), 1);
    for (resource, inputs) in &mut all {
        resource.assert_settled(inputs);
    }
    assert_eq!(all[2].0.outputs()["isSecret"], true);

    let (plain, inputs) = &mut all[0];
    let hidden = merged(inputs, &json!({ "value": null, "secretValue": "hush-now" }));
    assert_ne!(plain.up(&hidden).unwrap(), Step::Update, "only a replacement makes it secret");
    let listed = site.get(&format!("/variable?scope=ENVIRONMENT&parent_id={id}"));
    let live = item(&listed["results"], "key", "PLAIN");
    assert_eq!(
        (&live["is_secret"], &live["description"]),
        (&json!(true), &json!("Ours [Pulumi EnvironmentVariable]"))
    );
}

#[test]
fn a_schedule_that_cannot_be_right_fails_in_preview() {
    let site = Site::new();
    let job = site.declare("Job", json!({ "schedule": { "onStart": null } }));
    let cron = |schedule, zone| json!({ "schedule": { "cronjob": { "schedule": schedule, "timezone": zone, "command": {} } } });
    job.refuses(cron("0 25 * * *", "UTC"), &["invalid hour"]);
    job.refuses(cron("0 3 * * *", "Europe/Lyon"), &["timezone", "time zone"]);
    let rule = json!({ "environmentId": site.environment, "timezone": "Paris", "stopTime": "7pm" });
    let refusal =
        site.plugin.resource("qovery:EnvironmentRule", "nights").preview(&rule).unwrap_err();
    refusal.mentions(&["time zone", "time of day"]);
}
