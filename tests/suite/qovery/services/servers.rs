//! Applications and containers.

use harness::{Step, unknown};
use serde_json::{Value as Json, json};

use super::{Site, item};

fn volume(mount_point: &str, size: u32) -> Json {
    json!({ "type": "FAST_SSD", "size": size, "mountPoint": mount_point })
}

fn public(port: u32) -> Json {
    json!({ "internalPort": port, "publiclyAccessible": true })
}

fn keda() -> Json {
    let scaler = json!({
        "scalerType": "cron", "role": "PRIMARY", "configJson": "{ \"start\": \"0 8 * * *\" }",
        "triggerAuthentication": { "name": "clock" },
    });
    json!({ "scalers": [scaler, { "scalerType": "cpu", "role": "SAFETY", "configYaml": "value: 80" }] })
}

#[test]
fn a_volume_keeps_its_id_through_an_update() {
    let site = Site::new();
    for kind in ["Container", "Application"] {
        let mut service = site.create(kind, json!({ "storages": [volume("/data", 4)] }));
        let id = service.live()["storage"][0]["id"].clone();
        service.edit(json!({ "cpu": 750, "storages": [volume("/cache", 4), volume("/data", 8)] }));
        let live = service.live();
        let data = item(&live["storage"], "mount_point", "/data");
        assert_eq!((&data["id"], &data["size"]), (&id, &json!(8)));
    }
}

#[test]
fn dropping_a_volume_is_refused_unless_forced() {
    let site = Site::new();
    let mut web = site.create("Container", json!({ "storages": [volume("/data", 4)] }));
    let elsewhere = site.create("Environment", json!({})).resource.id();
    for edit in [
        json!({ "storages": null }),
        json!({ "storages": [volume("/moved", 4)] }),
        json!({ "environmentId": elsewhere }),
        json!({ "environmentId": unknown() }),
    ] {
        web.refuses(edit, &["/data", "forceDestroy: true"]);
    }
    let undecided = site.inputs("Container", json!({ "storages": unknown() }));
    assert_eq!(web.resource.preview(&undecided).unwrap().0, Step::Update);

    web.edit(json!({ "storages": null, "forceDestroy": true }));
    assert_eq!(web.live()["storage"], json!([]));
}

#[test]
fn a_volume_added_in_the_console_is_never_erased_unseen() {
    let site = Site::new();
    let mut web = site.create("Container", json!({ "storages": [volume("/data", 4)] }));
    let logs = json!({ "type": "FAST_SSD", "size": 1, "mount_point": "/logs" });
    web.edit_in_console(json!({ "storage": [web.live()["storage"][0], logs] }));
    web.edit(json!({ "tag": "2" }));
    item(&web.live()["storage"], "mount_point", "/logs");

    assert_eq!(web.drift(), ["storages[1]"]);
    web.refuses(json!({}), &["/logs"]);
}

#[test]
fn a_volume_added_by_a_failed_update_is_not_erased_by_a_revert() {
    let site = Site::new();
    for kind in ["Container", "Application"] {
        let mut service = site.create(kind, json!({}));
        let aliases = json!([{ "key": "ALIAS", "value": "MISSING" }]);
        let edit =
            json!({ "storages": [volume("/data", 4)], "environmentVariableAliases": aliases });
        service.fails(edit, &["`MISSING`"]);
        service.fails(json!({}), &["/data", "forceDestroy: true"]);
        item(&service.live()["storage"], "mount_point", "/data");

        service.edit(json!({ "forceDestroy": true }));
        assert_eq!(service.live()["storage"], json!([]));
    }
}

#[test]
fn a_skip_made_in_the_console_lasts_until_the_program_manages_it() {
    let site = Site::new();
    let mut web = site.create("Container", json!({}));
    let id = web.resource.id();
    let stage = || site.get(&format!("/service/{id}/deploymentStage"));
    let place = format!("/deploymentStage/{}/service/{id}", stage()["id"].as_str().unwrap());
    site.console("PUT", &place, json!({ "is_skipped": true }));
    assert_eq!(web.edit(json!({ "tag": "2" })), ["PUT /container/ID"]);
    web.assert_settled();

    web.edit(json!({ "isSkipped": true }));
    web.edit(json!({ "isSkipped": null }));
    assert_eq!(stage()["services"][0]["is_skipped"], false);
}

#[test]
fn console_settings_survive_a_put() {
    let site = Site::new();
    for kind in ["Container", "Application"] {
        let mut service = site.create(kind, json!({ "ports": [public(80)] }));
        let settings = json!({
            "description": "Set by hand", "gpu": 1, "cpu_architecture": "ARM64",
            "auto_deploy": false, "icon_uri": "app://qovery-console/nginx", "arguments": ["-g"],
        });
        service.edit_in_console(harness::values::merged(
            &settings,
            &json!({ "ports": [{ "internal_port": 80, "publicly_accessible": true, "public_path": "/shop" }] }),
        ));
        service.assert_settled();

        service.edit(json!({ "memory": 1024 }));
        let live = service.live();
        assert_eq!(live["memory"], 1024);
        assert_eq!(live["ports"][0]["public_path"], "/shop");
        for (field, value) in settings.as_object().unwrap() {
            assert_eq!(live[field], *value, "{field} of the {kind}");
        }
    }
}

#[test]
fn reordered_ports_and_a_forced_default_give_no_diff() {
    let site = Site::new();
    let web = json!({ "internalPort": 80, "publiclyAccessible": true, "isDefault": false });
    let admin = json!({ "internalPort": 81, "publiclyAccessible": false, "externalPort": 8081 });
    let mut service = site.create("Container", json!({ "ports": [web, admin] }));
    let live = service.live();
    assert_eq!(live["ports"][0]["internal_port"], 81, "Qovery has reordered them");
    assert_eq!(live["ports"][0]["external_port"], Json::Null);
    assert_eq!(live["ports"][1]["is_default"], true);
    assert!(site.plugin.warnings()[0].contains("ports[1].externalPort"));

    service.assert_settled();
    assert_eq!(service.edit(json!({ "ports": [admin, web] })), [""; 0]);
}

#[test]
fn the_default_port_moves_only_when_asked() {
    let site = Site::new();
    let mut service = site.create("Application", json!({ "ports": [public(90)] }));
    let defaults = |live: Json| -> Vec<Json> {
        let ports = live["ports"].as_array().unwrap().iter();
        ports.filter(|it| it["is_default"] == true).map(|it| it["internal_port"].clone()).collect()
    };
    for ports in [json!([public(80), public(90)]), json!([public(70), public(80), public(90)])] {
        service.edit(json!({ "ports": ports }));
        assert_eq!(defaults(service.live()), [90]);
    }
    let chosen = json!({ "internalPort": 80, "publiclyAccessible": true, "isDefault": true });
    service.edit(json!({ "ports": [chosen, public(90)] }));
    assert_eq!(defaults(service.live()), [80]);
    service.assert_settled();
}

#[test]
fn a_port_keeps_its_id_under_a_new_number_or_protocol() {
    let site = Site::new();
    let port = |number: u32, protocol: &str| {
        json!({ "ports": [{
            "name": "api", "internalPort": number, "protocol": protocol, "publiclyAccessible": true,
        }] })
    };
    let mut service = site.create("Application", port(80, "HTTP"));
    let id = service.live()["ports"][0]["id"].clone();
    for edit in [port(8080, "HTTP"), port(8080, "GRPC")] {
        service.edit(edit);
        assert_eq!(service.live()["ports"][0]["id"], id);
    }
}

#[test]
fn hosts_follow_the_ports() {
    let site = Site::new();
    let mut service = site.create("Application", json!({}));
    let short_id = service.resource.id()[..8].to_owned();
    assert_eq!(service.resource.outputs()["internalHost"], format!("app-z{short_id}"));
    assert_eq!(service.resource.outputs()["externalHost"], Json::Null);

    // The alias's target comes into being with the port.
    let target = format!("QOVERY_APPLICATION_Z{}_HOST_EXTERNAL", short_id.to_uppercase());
    let aliases = json!([{ "key": "HOST", "value": target }]);
    service.edit(json!({ "ports": [public(80)], "environmentVariableAliases": aliases }));
    assert!(service.resource.outputs()["externalHost"].as_str().unwrap().contains("-gtw."));
}

#[test]
fn advanced_settings_compare_by_meaning_and_a_removed_key_returns_to_its_default() {
    const CORS: &str = "network.ingress.enable_cors";
    const SIZE: &str = "network.ingress.proxy_body_size_mb";
    const BUFFER: &str = "network.ingress.proxy_buffer_size_kb";
    let settings = |settings: Json| json!({ "advancedSettingsJson": settings.to_string() });
    for as_text in [false, true] {
        let site = Site::new().with_options(json!({ "settingsAsText": as_text }));
        let mut web =
            site.create("Container", settings(json!({ CORS: "true", SIZE: 5, "typo": 1 })));
        let path = web.path("/advancedSettings");
        let live = |key: &str| site.get(&path)[key].to_string().replace('"', "");
        site.console("PUT", &path, json!({ CORS: true, SIZE: 5, BUFFER: 16 }));
        web.assert_settled();
        let respelt = format!("{{\r\n  \"typo\": 1, \"{SIZE}\": \"5\", \"{CORS}\": true\r\n}}\r\n");
        assert_eq!(web.edit(json!({ "advancedSettingsJson": respelt })), [""; 0]);

        web.edit(settings(json!({ CORS: true })));
        assert_eq!([live(CORS), live(SIZE), live(BUFFER)], ["true", "100", "16"]);
        web.edit(json!({ "advancedSettingsJson": null }));
        assert_eq!([live(CORS), live(BUFFER)], ["false", "16"]);
    }
}

#[test]
fn a_domain_gets_a_certificate_unless_told_otherwise() {
    let site = Site::new();
    let mut web = site.create("Container", json!({ "customDomains": [{ "domain": "a.example" }] }));
    let path = web.path("/customDomain");
    let domain = site.get(&path)["results"][0].clone();
    assert_eq!(domain["generate_certificate"], true);
    let outputs = web.resource.outputs();
    assert_eq!(outputs["customDomains"][0]["validationDomain"], domain["validation_domain"]);

    let by_hand = json!({ "domain": "a.example", "generate_certificate": false });
    site.console("PUT", &format!("{path}/{}", domain["id"].as_str().unwrap()), by_hand);
    web.edit(json!({ "customDomains": [{ "domain": "a.example", "useCdn": true }] }));
    let live = &site.get(&path)["results"][0];
    assert_eq!(live["id"], domain["id"]);
    assert_eq!((&live["use_cdn"], &live["generate_certificate"]), (&json!(true), &json!(false)));
}

#[test]
fn a_new_service_can_be_skipped_without_naming_a_stage() {
    let site = Site::new();
    let web = site.create("Container", json!({ "isSkipped": true }));
    let stage = site.get(&format!("/service/{}/deploymentStage", web.resource.id()));
    assert_eq!(stage["services"][0]["is_skipped"], true);
    assert_eq!(web.resource.outputs()["deploymentStageId"], stage["id"]);
}

#[test]
fn keda_is_added_to_a_service_that_scales_already() {
    let site = Site::new();
    let mut web = site.create("Container", json!({ "maxRunningInstances": 3 }));
    let writes = web.edit(json!({ "minRunningInstances": 0, "autoscaling": keda() }));
    assert_eq!(writes, ["PUT /container/ID"; 2]);
    let live = web.live();
    let cron = item(&live["autoscaling"]["scalers"], "scaler_type", "cron");
    assert_eq!(cron["config_json"], json!({ "start": "0 8 * * *" }));
    web.assert_settled();

    assert_eq!(web.edit(json!({ "tag": "2" })), ["PUT /container/ID"]);
    assert_eq!(web.live()["autoscaling"]["scalers"].as_array().unwrap().len(), 2);
    web.edit(json!({ "minRunningInstances": 1, "autoscaling": null }));
    assert_eq!(web.live()["autoscaling"], Json::Null);
}

#[test]
fn a_probe_changes_its_type_and_goes() {
    let site = Site::new();
    let probe = |kind: Json| json!({ "healthchecks": { "livenessProbe": { "type": kind } } });
    let mut web = site.create("Container", probe(json!({ "tcp": { "port": 80 } })));
    web.edit(probe(json!({ "tcp": null, "exec": { "commands": ["true"] } })));
    let live = &web.live()["healthchecks"]["liveness_probe"]["type"];
    assert_eq!((&live["tcp"], &live["exec"]["command"]), (&Json::Null, &json!(["true"])));
    web.edit(json!({ "healthchecks": { "livenessProbe": null } }));
    assert_eq!(web.live()["healthchecks"]["liveness_probe"], Json::Null);
}

#[test]
fn rules_that_span_inputs_fail_together_in_preview() {
    let site = Site::new();
    let both = json!({ "tcp": { "port": 80 }, "grpc": { "port": 80 } });
    let default =
        |port| json!({ "internalPort": port, "publiclyAccessible": true, "isDefault": true });
    let web = site.declare("Container", json!({}));
    web.refuses(
        json!({
            "minRunningInstances": 0, "memory": 5, "ports": [default(80), default(81)],
            "healthchecks": { "readinessProbe": { "type": both } },
        }),
        &["minRunningInstances", "memory", "ports[1].isDefault", "readinessProbe.type.grpc"],
    );
    web.refuses(json!({ "autoscaling": keda() }), &["maxRunningInstances", "must exceed"]);
    web.refuses(json!({ "minRunningInstances": 2 }), &["maxRunningInstances"]);
}

#[test]
fn buildpacks_are_refused_and_their_language_is_ignored() {
    let site = Site::new();
    let mut api = site.create("Application", json!({ "buildpackLanguage": "GO" }));
    assert!(site.plugin.warnings()[0].contains("buildpackLanguage"));
    assert!(site.sandbox.requests().iter().all(|it| !it.body.to_string().contains("buildpack")));
    api.refuses(json!({ "buildMode": "BUILDPACKS" }), &["buildMode", "Dockerfile"]);

    // pulumi-qovery's default, which it saved among the outputs only.
    api.resource.state.as_mut().unwrap().outputs["buildMode"] = "BUILDPACKS".into();
    api.inputs["buildpackLanguage"] = "JAVA".into();
    assert_eq!(api.resource.preview(&api.inputs).unwrap().0, Step::Same);
}

#[test]
fn an_application_is_left_out_of_previews_by_default() {
    assert_eq!(Site::new().create("Application", json!({})).live()["auto_preview"], false);
}

#[test]
fn what_qovery_fills_into_a_repository_is_no_drift() {
    let options = json!({ "rewriteGitUrls": true, "defaultBranch": "master" });
    let site = Site::new().with_options(options);
    let git = json!({ "gitRepository": { "url": "https://gitlab.com/example/shop" } });
    let mut api = site.create("Application", git);
    api.assert_settled();
    api.edit(json!({ "cpu": 100 }));
    let live = &api.live()["git_repository"];
    assert_eq!((&live["provider"], &live["branch"]), (&json!("GITLAB"), &json!("master")));
}

#[test]
fn a_self_hosted_repository_takes_its_provider_from_the_token() {
    let site = Site::new();
    let mut api = site.declare("Application", json!({}));
    let url = "https://git.example.com/shop/api.git";
    api.refuses(json!({ "gitRepository": { "url": url } }), &["gitRepository.gitTokenId"]);

    let token = json!({ "name": "ours", "type": "GITLAB", "token": "glpat-0123456789" });
    let token =
        site.console("POST", &format!("/organization/{}/gitToken", site.organization), token);
    api.edit(json!({ "gitRepository": { "url": url, "gitTokenId": token["id"] } }));
    api.edit(json!({ "cpu": 100 }));
    assert_eq!(api.live()["git_repository"]["provider"], "GITLAB");
}

#[test]
fn every_spelling_of_empty_is_the_same() {
    for empty in ["blank", "null", "absent"] {
        let site = Site::new().with_options(json!({ "empty": empty }));
        for kind in ["Container", "Application", "Job", "Helm", "TerraformService"] {
            let mut service =
                site.create(kind, json!({ "description": "", "externalSecrets": [] }));
            service.assert_settled();
            let writes = service.edit(json!({ "isSkipped": true }));
            assert_eq!(writes.len(), 1, "{kind} with {empty}: {writes:?}");
            service.edit(json!({ "description": "new" }));
            service.imported().assert_settled();
        }
    }
}
