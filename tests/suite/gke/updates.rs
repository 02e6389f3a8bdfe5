//! What an edit sends, and what is no edit at all.

use harness::Step;

use super::*;

/// Applies each patch on top of the last. Each must send just its mask, and leave no drift.
fn assert_masks(gke: &Gke, mut resource: Resource, mut inputs: Json, edits: &[(Json, &str)]) {
    gke.sandbox.instant();
    resource.up(&inputs).unwrap();
    for (patch, mask) in edits {
        inputs = merged(&inputs, patch);
        let mark = gke.sandbox.mark();
        assert_eq!(resource.up(&inputs), Ok(Step::Update), "{patch}");
        assert_eq!(masks_since(&gke.sandbox, mark), [*mask], "{patch}");
        let saved = resource.saved().clone();
        resource.refresh().unwrap();
        assert_eq!(resource.saved(), &saved, "{patch}");
    }
}

#[test]
fn each_cluster_edit_sends_exactly_its_mask() {
    let gke = Gke::start();
    let login = gke.client().created(client(json!({})));
    let plane = |patch| json!({ "controlPlane": patch });
    let proxy =
        json!({ "resourceGroupId": GROUP, "secretId": "https://vault.example/secrets/p/1" });
    let federation = json!({ "tenantId": "t", "applicationId": "b" });
    let prometheus =
        |on| json!({ "monitoringConfig": { "managedPrometheusConfig": { "enabled": on } } });
    let logs =
        json!({ "componentConfig": { "enableComponents": ["system_components", "workloads"] } });
    let users = json!([{ "username": "a@example.com" }, { "username": "b@example.com" }]);
    let edits = [
        (json!({ "description": "The shop" }), "description"),
        (json!({ "description": null }), "description"),
        (json!({ "annotations": { "team": "web" } }), "annotations"),
        (json!({ "annotations": null }), "annotations"),
        (plane(json!({ "version": NEW })), "control_plane.version"),
        (plane(json!({ "vmSize": "Standard_DS3_v2" })), "control_plane.vm_size"),
        (plane(json!({ "rootVolume": { "sizeGib": 64 } })), "control_plane.root_volume.size_gib"),
        (
            plane(json!({ "sshConfig": { "authorizedKey": "ssh-rsa BBBB\n" } })),
            "control_plane.ssh_config.authorized_key",
        ),
        (plane(json!({ "proxyConfig": proxy })), "control_plane.proxy_config"),
        (plane(json!({ "proxyConfig": null })), "control_plane.proxy_config"),
        (json!({ "authorization": { "adminUsers": users } }), "authorization.admin_users"),
        (
            json!({ "authorization": { "adminGroups": [{ "group": "g@example.com" }] } }),
            "authorization.admin_groups",
        ),
        (json!({ "loggingConfig": logs }), "logging_config.component_config.enable_components"),
        (prometheus(true), "monitoring_config.managed_prometheus_config.enabled"),
        (prometheus(false), "monitoring_config.managed_prometheus_config.enabled"),
        (
            json!({ "client": login.id(), "azureServicesAuthentication": null }),
            "azure_client,azure_services_authentication",
        ),
        (
            json!({ "client": null, "azureServicesAuthentication": federation }),
            "azure_client,azure_services_authentication",
        ),
    ];
    assert_masks(&gke, gke.cluster(), cluster(json!({})), &edits);
}

#[test]
fn each_pool_edit_sends_exactly_its_mask() {
    let gke = Gke::start();
    gke.cluster().created(cluster_at(NEW));
    let edits = [
        (json!({ "version": NEW }), "version"),
        (json!({ "annotations": { "team": "web" } }), "annotations"),
        (json!({ "autoscaling": { "maxNodeCount": 9 } }), "autoscaling.max_node_count"),
        (
            json!({ "autoscaling": { "minNodeCount": 10, "maxNodeCount": 20 } }),
            "autoscaling.min_node_count,autoscaling.max_node_count",
        ),
        (
            json!({ "config": { "sshConfig": { "authorizedKey": "ssh-rsa BBBB" } } }),
            "config.ssh_config.authorized_key",
        ),
        (json!({ "management": { "autoRepair": true } }), "management.auto_repair"),
        (json!({ "management": { "autoRepair": false } }), "management.auto_repair"),
    ];
    let taints = json!([{ "key": "spot", "value": "yes", "effect": "no_schedule" }]);
    assert_masks(&gke, gke.pool(), pool(json!({ "config": { "taints": taints } })), &edits);
}

#[test]
fn another_spelling_is_no_change() {
    let gke = Gke::start();
    let login = gke.client().created(client(json!({})));
    let shop = gke.cluster().created(cluster_using(&login.id()));
    let numbered_client = login.id().replace("sandbox-project", PROJECT_NUMBER);
    for patch in [
        json!({ "project": PROJECT_NUMBER }),
        json!({ "project": "sandbox-project" }),
        json!({ "fleet": {} }),
        json!({ "fleet": { "project": "sandbox-project" } }),
        json!({ "fleet": { "project": format!("projects/{PROJECT_NUMBER}") } }),
        json!({ "client": "login" }),
        json!({ "client": numbered_client }),
        json!({ "resourceGroupId": GROUP.to_uppercase() }),
        json!({ "controlPlane": { "vmSize": "Standard_DS2_v2", "mainVolume": { "sizeGib": 8 } } }),
        json!({ "controlPlane": { "sshConfig": { "authorizedKey": format!("\u{feff}{SSH_KEY}\r\n") } } }),
    ] {
        let diff = shop.changes(&merged(&cluster_using("login"), &patch)).unwrap();
        assert!(!diff.changes(), "{patch}: {:?}", diff.kinds);
    }
}

#[test]
fn another_project_replaces_whether_given_by_id_or_by_number() {
    let gke = Gke::start();
    let shop = gke.cluster().created(cluster(json!({})));
    let workers = gke.pool().created(pool(json!({})));
    for other in ["elsewhere", "999"] {
        for patch in [json!({ "project": other }), json!({ "fleet": { "project": other } })] {
            assert!(shop.changes(&cluster(patch.clone())).unwrap().replaces(), "{patch}");
        }
        let moved = pool(json!({ "cluster": shop.id().replace("sandbox-project", other) }));
        assert!(workers.changes(&moved).unwrap().replaces(), "{other}");
    }
    assert!(!workers.changes(&pool(json!({ "cluster": shop.id() }))).unwrap().changes());
}

#[test]
fn a_fleet_in_another_project_shows_no_drift_however_names_come_back() {
    for names_hold_project_ids in [false, true] {
        let gke = Gke::behaving(json!({ "namesHoldProjectIds": names_hold_project_ids }));
        let inputs = cluster(json!({ "fleet": { "project": "fleet-host" } }));
        let mut shop = gke.cluster().created(inputs.clone());
        let host =
            gke.sandbox.vendor("gke", "GET", "/resourcemanager/v1/projects/fleet-host", Json::Null);
        let number = host.ok()["projectNumber"].as_str().unwrap().to_owned();
        assert_eq!(gke.live("AzureCluster")["fleet"]["project"], format!("projects/{number}"));
        assert!(!shop.refresh().unwrap().unwrap().changes());
        assert_eq!(shop.up(&inputs), Ok(Step::Same));
        assert_eq!(shop.up(&cluster(json!({ "fleet": { "project": number } }))), Ok(Step::Same));
        assert!(!shop.refresh().unwrap().unwrap().changes());
    }
}

#[test]
fn an_update_waits_for_another_tools_and_keeps_its_annotation() {
    let gke = Gke::start();
    let mut shop = gke.cluster().created(cluster(json!({ "annotations": { "old": "1" } })));
    gke.sandbox.hold();
    gke.patch(&shop, "annotations", json!({ "annotations": { "old": "1", "theirs": "1" } }));
    let inputs = cluster(json!({ "annotations": { "new": "1" } }));
    gke.plugin.when_showing("RECONCILING", || shop.up(&inputs), || gke.sandbox.resume()).unwrap();
    assert_eq!(shop.outputs()["effectiveAnnotations"], json!({ "new": "1", "theirs": "1" }));
    assert_eq!(shop.outputs()["annotations"], json!({ "new": "1" }));
    assert!(!shop.refresh().unwrap().unwrap().changes());
}

#[test]
fn an_annotation_of_an_interrupted_update_is_reverted_although_it_shows_late() {
    let gke = Gke::start();
    let before = cluster(json!({ "annotations": { "old": "1" } }));
    let mut shop = gke.cluster().created(before.clone());
    gke.sandbox.hold();
    let added = cluster(json!({ "annotations": { "old": "1", "new": "1" } }));
    shop.timeout = 2.0;
    shop.up(&added).unwrap_err().mentions(&["timed out"]);
    shop.timeout = 0.0;
    gke.plugin.when_showing("RECONCILING", || shop.up(&before), || gke.sandbox.resume()).unwrap();
    assert_eq!(gke.live("AzureCluster")["annotations"], json!({ "old": "1" }));
}

#[test]
fn a_change_between_reading_and_writing_is_not_overwritten() {
    let gke = Gke::start();
    let mut shop = gke.cluster().created(cluster(json!({})));
    let (same_cluster, mark) = (shop.clone(), gke.sandbox.mark());
    gke.sandbox.fault(json!({ "method": "PATCH", "effect": "hangBefore" }));
    std::thread::scope(|scope| {
        scope.spawn(|| shop.up(&cluster(json!({ "annotations": { "ours": "1" } }))).unwrap());
        gke.sandbox.wait_for_request(mark, |request| request.method == "PATCH");
        gke.patch(&same_cluster, "annotations", json!({ "annotations": { "theirs": "1" } }));
        gke.settle();
        gke.sandbox.clear_faults();
    });
    assert_eq!(gke.live("AzureCluster")["annotations"], json!({ "ours": "1", "theirs": "1" }));
}

#[test]
fn a_pool_waits_for_its_clusters_upgrade_however_it_is_refused() {
    for conflict in ["ABORTED", "FAILED_PRECONDITION"] {
        let gke = Gke::behaving(json!({ "conflict": conflict }));
        let shop = gke.cluster().created(cluster(json!({})));
        let mut workers = gke.pool().created(pool(json!({})));
        gke.sandbox.hold();
        gke.patch(&shop, "controlPlane.version", json!({ "controlPlane": { "version": NEW } }));
        let up = || workers.up(&pool(json!({ "version": NEW })));
        gke.plugin.when_showing("shop is RECONCILING", up, || gke.sandbox.resume()).unwrap();
        assert_eq!(gke.live("AzureNodePool")["version"], NEW);
    }
}

#[test]
fn a_preview_refuses_to_skip_a_minor_version_unless_the_cluster_has_moved_on() {
    let gke = Gke::start();
    let shop = gke.cluster().created(cluster(json!({})));
    let two_ahead = cluster_at("1.35.3-gke.300");
    shop.preview(&two_ahead).unwrap_err().mentions(&[OLD, "go to 1.34 first"]);
    gke.patch(&shop, "controlPlane.version", json!({ "controlPlane": { "version": NEW } }));
    gke.settle();
    assert_eq!(shop.preview(&two_ahead).unwrap().0, Step::Update);
}

#[test]
fn check_names_every_bad_input() {
    let gke = Gke::start();
    let paths = |resource: Resource, inputs: Json| {
        let failures = resource.check(&inputs).unwrap().failures;
        let mut paths: Vec<_> = failures.into_iter().map(|failure| failure.property).collect();
        paths.sort();
        paths
    };
    let bad_cluster = cluster(json!({
        "name": "Shop/1", "project": "a/b", "description": "é".repeat(128),
        "annotations": { "no spaces": "x" },
        "azureServicesAuthentication": null,
        "networking": { "podAddressCidrBlocks": ["10.0.0.0"] },
        "controlPlane": { "version": "1.34", "sshConfig": { "authorizedKey": "~/.ssh/id.pub" } },
    }));
    let expected = [
        "annotations",
        "client",
        "controlPlane.sshConfig.authorizedKey",
        "controlPlane.version",
        "description",
        "name",
        "networking.podAddressCidrBlocks[0]",
        "project",
    ];
    assert_eq!(paths(gke.cluster(), bad_cluster), expected);
    let bad_pool = pool(json!({
        "cluster": "projects/sandbox-project/locations/us-east4/azureClusters/shop",
        "autoscaling": { "minNodeCount": 4 },
        "config": { "tags": { "cost": "50%" } },
    }));
    assert_eq!(paths(gke.pool(), bad_pool), ["autoscaling.maxNodeCount", "cluster", "config.tags"]);
}

#[test]
fn a_lower_version_is_refused_in_preview() {
    let gke = Gke::start();
    let shop = gke.cluster().created(cluster_at(NEW));
    let workers = gke.pool().created(pool(json!({ "version": NEW })));
    for refused in [shop.preview(&cluster_at(OLD)), workers.preview(&pool(json!({})))] {
        refused.unwrap_err().mentions(&["version` cannot go down", NEW]);
    }
    let another_pool = pool(json!({ "name": "older" }));
    assert!(workers.changes(&another_pool).unwrap().replaces());
}
