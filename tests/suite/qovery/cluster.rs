//! Clusters: what deploys them, and the answers that must not be taken at their word.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use harness::values::merged;
use harness::{Resource, Step};
use serde_json::{Value as Json, json};

use super::account::Account;

/// A cluster, and the program that it was last given.
pub struct Managed {
    pub account: Account,
    pub cluster: Resource,
    pub inputs: Json,
}

impl Managed {
    pub fn new(patch: Json) -> Self {
        let account = Account::new();
        let inputs = account.cluster_inputs(patch);
        let mut cluster = account.create("Cluster", &inputs);
        cluster.assert_settled(&inputs);
        Self { account, cluster, inputs }
    }

    /// Applies `patch`, and gives each write as its method and what follows the cluster's ID.
    #[track_caller]
    pub fn edit(&mut self, patch: Json) -> Vec<String> {
        let mark = self.account.sandbox.mark();
        self.inputs = merged(&self.inputs, &patch);
        self.cluster.up(&self.inputs).unwrap();
        self.cluster.assert_settled(&self.inputs);
        let path =
            format!("/organization/{}/cluster/{}", self.account.organization, self.cluster.id());
        let writes = self.account.sandbox.writes_since(mark);
        writes.iter().map(|write| write.replace(&path, "").trim().to_owned()).collect()
    }

    #[track_caller]
    pub fn refuses(&self, patch: Json, phrases: &[&str]) {
        self.cluster.preview(&merged(&self.inputs, &patch)).unwrap_err().mentions(phrases);
    }

    pub fn path(&self, below: &str) -> String {
        format!("{{org}}/cluster/{}{below}", self.cluster.id())
    }

    pub fn live(&self) -> Json {
        self.account.list("{org}/cluster").remove(0)
    }

    pub fn feature(&self, id: &str) -> Json {
        let live = self.live();
        let feature = live["features"].as_array().unwrap().iter().find(|each| each["id"] == id);
        feature.map(|feature| feature["value_object"]["value"].clone()).unwrap_or_default()
    }

    /// Saves the cluster as the console would: as it was created, with `patch` laid over it.
    pub fn edit_in_console(&self, patch: impl FnOnce(&mut Json)) {
        let mut body = self.account.calls(0, "POST /cluster").remove(0).body;
        patch(&mut body);
        self.account.console("PUT", &self.path(""), body);
    }
}

pub fn karpenter(patch: Json) -> Json {
    let requirements = json!([
        { "key": "InstanceFamily", "values": ["t3", "t3a"] },
        { "key": "InstanceSize", "values": ["large"] },
        { "key": "Arch", "values": ["AMD64"] },
    ]);
    let karpenter = json!({
        "spotEnabled": true, "diskSizeInGib": 50, "defaultServiceArchitecture": "AMD64",
        "qoveryNodePools": { "requirements": requirements },
    });
    json!({ "features": { "karpenter": merged(&karpenter, &patch) } })
}

#[test]
fn an_update_writes_what_changed_and_deploys_what_needs_it() {
    let mut it = Managed::new(json!({}));
    assert_eq!(
        (&it.live()["min_running_nodes"], &it.live()["max_running_nodes"]),
        (&json!(3), &json!(10))
    );
    assert_eq!(it.edit(json!({ "description": "Shop", "production": true })), ["PUT"]);
    assert_eq!(it.edit(json!({ "instanceType": "T3A.LARGE", "maxRunningNodes": 10 })), [""; 0]);
    assert_eq!(it.edit(json!({ "maxRunningNodes": 12 })), ["PUT", "POST /deploy"]);
    let credentials = json!({ "credentialsId": it.account.credentials() });
    assert_eq!(it.edit(credentials), ["PUT", "POST /cloudProviderInfo", "POST /deploy"]);
    assert_eq!(it.edit(json!({ "keda": { "enabled": true } })), ["PUT", "POST /deploy"]);
    assert_eq!(it.edit(json!({ "keda": { "enabled": false } })), ["PUT", "POST /deploy"]);
}

#[test]
fn the_last_route_can_be_removed() {
    let route =
        json!({ "destination": "172.30.0.0/16", "target": "pcx-1", "description": "Office" });
    let mut it = Managed::new(json!({ "routingTables": [route] }));
    assert_eq!(it.account.list(&it.path("/routingTable")), [route]);
    assert_eq!(it.edit(json!({ "routingTables": null })), ["PUT /routingTable", "POST /deploy"]);
    assert!(it.account.list(&it.path("/routingTable")).is_empty());
}

#[test]
fn advanced_settings_compare_by_meaning_and_return_to_their_defaults() {
    let settings = r#"{"loki.log_retention_in_week": 4, "no.such.key": 1}"#;
    let mut it = Managed::new(json!({ "state": "READY", "advancedSettingsJson": settings }));
    assert!(it.account.plugin.warnings().iter().any(|warning| warning.contains("`no.such.key`")));
    let path = it.path("/advancedSettings");
    let console = json!({ "aws.vpc.enable_s3_flow_logs": true });
    it.account.console("PUT", &path, merged(&it.account.get(&path), &console));

    it.account.set(json!({ "settingsAsText": true }));
    let respelt = "{\r\n\"no.such.key\": 1, \"loki.log_retention_in_week\": \"4\"}\r\n";
    assert_eq!(it.edit(json!({ "advancedSettingsJson": respelt })), [""; 0]);
    assert_eq!(it.edit(json!({ "advancedSettingsJson": null })), ["PUT /advancedSettings"]);
    let live = it.account.get(&path);
    assert_eq!(
        [&live["loki.log_retention_in_week"], &live["aws.vpc.enable_s3_flow_logs"]],
        ["12", "true"]
    );

    let imported = it.account.resource("Cluster").import(&it.cluster.id()).unwrap();
    assert_eq!(imported["advancedSettingsJson"], r#"{"aws.vpc.enable_s3_flow_logs":"true"}"#);
}

#[test]
fn what_the_console_set_survives_an_update() {
    let mut it = Managed::new(json!({ "state": "READY" }));
    let console = json!({
        "disk_size": 80, "disk_iops": 4000, "ssh_keys": ["ssh-ed25519 AAAA"], "max_running_nodes": 20,
        "metrics_parameters": { "enabled": true }, "keda": { "enabled": true },
        "production": true,
    });
    it.edit_in_console(|body| *body = merged(body, &console));
    it.edit(json!({ "description": "Shop" }));
    assert_eq!(merged(&it.live(), &console), it.live());
}

#[test]
fn a_new_description_does_not_start_a_cluster_stopped_in_the_console() {
    let mut it = Managed::new(json!({}));
    it.account.console("POST", &it.path("/stop"), Json::Null);
    harness::eventually("the stop", || (it.live()["status"] == "STOPPED").then_some(()));
    it.inputs["description"] = "Shop".into();
    it.cluster.up(&it.inputs).unwrap();
    assert_eq!([&it.live()["status"], &it.live()["description"]], ["STOPPED", "Shop"]);
    assert!(it.account.plugin.warnings().last().unwrap().contains("stays stopped"));

    assert_eq!(it.cluster.refresh().unwrap().unwrap().paths(), ["state"]);
    assert_eq!(it.edit(json!({})), ["POST /deploy"]);
}

#[test]
fn what_is_saved_under_ready_is_deployed_later() {
    let mut it = Managed::new(json!({ "state": "STOPPED" }));
    assert_eq!(it.cluster.outputs()["status"], "READY");
    assert_eq!(it.edit(json!({ "state": "DEPLOYED" })), ["POST /deploy"]);
    assert_eq!(it.edit(json!({ "state": "READY", "diskSize": 60 })), ["PUT"]);
    assert_eq!(it.edit(json!({ "state": "DEPLOYED" })), ["POST /deploy"]);
    assert_eq!(it.edit(json!({ "state": "STOPPED" })), ["POST /stop"]);
    assert_eq!(it.edit(json!({ "diskSize": 70 })), ["PUT"]);
}

#[test]
fn a_failed_deploy_is_seen_through_a_stale_status_and_keeps_the_outputs() {
    let mut it = Managed::new(json!({}));
    let known = it.cluster.outputs()["infrastructureOutputs"].take();
    assert!(known["clusterArn"].is_string());
    it.inputs["diskSize"] = 60.into();
    for outcome in ["INVALID_CREDENTIALS", "DEPLOYMENT_ERROR"] {
        it.account.set(json!({ "staleReads": 2, "outcomes": { "*": outcome } }));
        it.cluster.up(&it.inputs).unwrap_err().mentions(&["did not deploy", outcome]);
    }
    assert_eq!(it.cluster.outputs()["infrastructureOutputs"], known);
    it.account.set(json!({ "outcomes": {} }));
    assert_eq!(it.edit(json!({})), ["POST /deploy"]);
}

#[test]
fn a_failure_behind_pulumis_back_is_a_difference() {
    let mut it = Managed::new(json!({}));
    it.account.set(json!({ "outcomes": { "*": "DEPLOYMENT_ERROR" } }));
    it.account.console("POST", &it.path("/deploy"), Json::Null);
    harness::eventually("the failure", || {
        (it.live()["status"] == "DEPLOYMENT_ERROR").then_some(())
    });
    it.account.set(json!({ "outcomes": {} }));
    it.cluster.refresh().unwrap();
    assert_eq!(it.edit(json!({})), ["POST /deploy"]);
}

#[test]
fn karpenter_keeps_what_it_is_not_told_and_its_filler_is_no_drift() {
    let sizes =
        json!({ "state": "READY", "minRunningNodes": 3, "maxRunningNodes": 5, "diskSize": 30 });
    let mut it = Managed::new(merged(&karpenter(json!({})), &sizes));
    let sent = it.account.calls(0, "POST /cluster").remove(0).body;
    assert!(sent.get("instance_type").or(sent.get("max_running_nodes")).is_none(), "{sent}");
    it.edit_in_console(|body| {
        let features = body["features"].as_array_mut().unwrap();
        let feature = features.iter_mut().find(|each| each["id"] == "KARPENTER").unwrap();
        let pools = &mut feature["value"]["qovery_node_pools"];
        pools["gpu_override"] = json!({ "disk_size_in_gib": 200 });
        pools["default_override"] = json!({ "spot_enabled": true, "consolidate_after": "1h" });
    });

    // A program from pulumi-qovery has no pools.
    it.edit(karpenter(json!({ "spotEnabled": false })));
    it.edit(
        json!({ "features": { "karpenter": { "qoveryNodePools": null, "diskSizeInGib": 60 } } }),
    );
    let live = it.feature("KARPENTER");
    let pools = &live["qovery_node_pools"];
    assert_eq!((&live["spot_enabled"], &live["disk_size_in_gib"]), (&json!(false), &json!(60)));
    assert_eq!(pools["gpu_override"]["disk_size_in_gib"], 200);
    assert_eq!(pools["default_override"]["consolidate_after"], "1h");

    let limits = json!({ "enabled": true, "maxCpuInVcpu": 8, "maxMemoryInGibibytes": 32 });
    it.edit(karpenter(json!({ "qoveryNodePools": { "stableOverride": { "limits": limits } } })));
    assert_eq!(
        it.feature("KARPENTER")["qovery_node_pools"]["stable_override"]["limits"]["max_gpu"],
        0
    );
}

#[test]
fn edits_that_qovery_would_ignore_or_refuse_fail_in_preview() {
    let subnets = json!(["subnet-1", "subnet-2"]);
    let vpc = json!({
        "awsVpcEksId": "vpc-1", "eksSubnetsZoneAIds": subnets, "eksSubnetsZoneBIds": subnets,
        "eksSubnetsZoneCIds": subnets,
    });
    let mut it = Managed::new(json!({ "features": { "existingVpc": vpc } }));
    let vpc = |patch| json!({ "features": { "existingVpc": patch } });
    assert_eq!(it.edit(vpc(json!({ "eksSubnetsZoneAIds": ["subnet-2", "subnet-1"] }))), [""; 0]);
    assert_eq!(it.edit(json!({ "features": { "vpcSubnet": "" } })), [""; 0]);
    it.refuses(
        vpc(json!({ "rdsSubnetsZoneAIds": ["subnet-3"] })),
        &["existingVpc", "forceDestroy"],
    );
    it.refuses(json!({ "region": "us-east-2" }), &["`region`", "forceDestroy"]);
    it.refuses(
        json!({ "features": { "staticIp": true } }),
        &["once the cluster has been deployed"],
    );
    let moved = merged(&it.inputs, &json!({ "region": "us-east-2", "forceDestroy": true }));
    assert_eq!(it.cluster.preview(&moved).unwrap().0, Step::Replace);
}

#[test]
fn a_gcp_cluster_has_no_subnet_and_forgets_its_gateway() {
    let gateways = json!({ "staticIpsEnabled": true, "staticIpsCount": 2 });
    let mut it = Managed::new(json!({
        "cloudProvider": "GCP", "region": "europe-west9", "instanceType": "AUTO_PILOT", "state": "READY",
        "minRunningNodes": 3, "features": { "staticIp": true, "natGateways": gateways },
    }));
    assert_eq!(it.feature("NAT_GATEWAY")["nat_gateway_type"]["static_ips_count"], 2);
    it.edit(json!({ "features": { "staticIp": false, "natGateways": null } }));
    assert_eq!(it.cluster.outputs()["features"]["natGateways"], Json::Null);
}

#[test]
fn a_secret_manager_keeps_its_id_and_its_secret() {
    let access = |region| {
        let key = json!({
            "type": "AWS_STATIC_CREDENTIALS", "region": region, "accessKey": "AKIA", "secretKey": "key-secret",
        });
        let endpoint = json!({ "type": "AWS_SECRET_MANAGER", "region": region });
        json!({ "secretManagerAccesses": [{ "name": "vault", "endpoint": endpoint, "authentication": key }] })
    };
    let mut it = Managed::new(merged(&access("eu-west-3"), &json!({ "state": "READY" })));
    let id = it.cluster.outputs()["secretManagerAccesses"][0]["id"].take();
    it.edit(access("eu-west-1"));
    assert!(id.is_string());
    assert_eq!(it.live()["secret_manager_accesses"][0]["id"], id);
}

#[test]
fn a_secret_managers_key_file_is_sent_in_base64() {
    let file = "{\n\"type\": \"service_account\"}";
    let encoded = BASE64_STANDARD.encode(file);
    for given in [format!("\u{feff}{}\r\n", file.replace('\n', "\r\n")), format!("{encoded}\n")] {
        let access = json!({
            "name": "vault",
            "endpoint": { "type": "GCP_SECRET_MANAGER", "region": "europe-west9", "projectId": "shop" },
            "authentication": { "type": "GCP_JSON_CREDENTIALS", "jsonCredentials": given },
        });
        let it = Managed::new(json!({ "state": "READY", "secretManagerAccesses": [access] }));
        let sent = it.account.calls(0, "POST /cluster").remove(0).body;
        assert_eq!(
            sent["secret_manager_accesses"][0]["authentication"]["json_credentials"],
            encoded
        );
    }
}

#[test]
fn a_partially_managed_cluster_gets_its_kubeconfig_before_it_deploys() {
    let mut it = Managed::new(json!({
        "cloudProvider": "ON_PREMISE", "region": "on-premise", "kubernetesMode": "PARTIALLY_MANAGED",
        "instanceType": null, "kubeconfig": "\u{feff}apiVersion: v1\r\nkind: Config\r\n",
        "infrastructureChartsParameters": { "metalLbParameters": { "ipAddressPools": ["10.0.0.5"] } },
    }));
    assert_eq!(it.account.get(&it.path("/kubeconfig")), "apiVersion: v1\nkind: Config\n");
    assert_eq!(it.edit(json!({ "kubeconfig": "apiVersion: v1\nkind: Config" })), [""; 0]);
    assert_eq!(
        it.edit(json!({ "kubeconfig": "kind: Config" })),
        ["PUT /kubeconfig", "POST /deploy"]
    );
}

#[test]
fn values_that_qovery_has_dropped_say_what_to_use() {
    let account = Account::new();
    let check = |patch| {
        account.resource("Cluster").check(&account.cluster_inputs(patch)).unwrap().accepted()
    };
    check(json!({ "kubernetesMode": "K3S" })).unwrap_err().mentions(&["K3S", "MANAGED"]);
    check(json!({ "state": "RUNNING" })).unwrap_err().mentions(&["is now spelt DEPLOYED"]);
    check(karpenter(json!({ "qoveryNodePools": null })))
        .unwrap_err()
        .mentions(&["qoveryNodePools` is required"]);
    let elsewhere = merged(&karpenter(json!({})), &json!({ "cloudProvider": "SCW" }));
    check(elsewhere).unwrap_err().mentions(&["`features.karpenter` is for AWS only"]);
    check(json!({})).unwrap();
    assert!(account.plugin.warnings().last().unwrap().contains("features.karpenter"));
}

#[test]
fn a_cluster_with_environments_is_not_deleted() {
    let mut it = Managed::new(json!({ "state": "READY" }));
    let environments = format!("/project/{}/environment", it.account.project("shop"));
    it.account.console(
        "POST",
        &environments,
        json!({ "name": "shop", "cluster": it.cluster.id() }),
    );
    it.cluster.destroy().unwrap_err().mentions(&["Delete the environments"]);
    assert_eq!(it.account.list(&environments).len(), 1);
}

#[test]
fn what_a_killed_run_saved_is_deployed_but_the_consoles_edit_is_not() {
    let mut it = Managed::new(json!({ "maxRunningNodes": 5 }));
    it.edit_in_console(|body| body["max_running_nodes"] = 6.into());
    assert_eq!(it.edit(json!({ "maxRunningNodes": 6 })), ["POST /deploy"]);

    it.edit_in_console(|body| {
        (body["max_running_nodes"], body["disk_size"]) = (6.into(), 80.into());
    });
    assert_eq!(it.edit(json!({ "description": "Main" })), ["PUT"]);
}
