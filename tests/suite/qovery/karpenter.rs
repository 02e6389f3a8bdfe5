//! Karpenter's settings by pool.

use serde_json::{Value as Json, json};

use super::cluster::{Managed, karpenter};

/// Whether the stable, the default and the jobs' pool use spot instances.
fn spot(it: &Managed) -> [bool; 3] {
    let live = it.feature("KARPENTER");
    ["stable", "default", "cronjob"].map(|pool| {
        let pool = &live["qovery_node_pools"][format!("{pool}_override")];
        pool["spot_enabled"].as_bool().unwrap_or(live["spot_enabled"] == true)
    })
}

fn pools(patch: Json) -> Json {
    json!({ "features": { "karpenter": { "qoveryNodePools": patch } } })
}

#[test]
fn the_stable_pool_is_on_spot_only_by_its_own_flag() {
    let mut it = Managed::new(karpenter(json!({ "qoveryNodePools": { "cronjobOverride": {} } })));
    assert_eq!(spot(&it), [false, true, true]);
    it.edit(pools(json!({ "defaultOverride": { "spotEnabled": false } })));
    assert_eq!(spot(&it), [false, false, true]);
    it.edit(pools(json!({ "stableOverride": { "spotEnabled": true } })));
    it.edit(json!({ "features": { "karpenter": { "spotEnabled": false } } }));
    assert_eq!(spot(&it), [true, false, false]);

    let mut imported = it.account.resource("Cluster");
    let program = imported.import(&it.cluster.id()).unwrap();
    imported.assert_settled(&program);
}

#[test]
fn a_cluster_whose_pools_all_use_spot_stays_as_it_is() {
    let mut it = Managed::new(karpenter(json!({})));
    it.edit_in_console(|body| {
        let features = body["features"].as_array_mut().unwrap();
        let feature = features.iter_mut().find(|each| each["id"] == "KARPENTER").unwrap();
        feature["value"]["qovery_node_pools"]["stable_override"] = json!({});
    });
    assert_eq!(it.edit(json!({})), [""; 0]);
    it.edit(karpenter(json!({ "diskSizeInGib": 60 })));
    assert_eq!(spot(&it), [true; 3]);
}

#[test]
fn pools_for_gpus_and_jobs_come_and_go() {
    let mut it = Managed::new(karpenter(json!({ "diskIops": 4000, "diskThroughput": 250 })));
    let limits =
        json!({ "enabled": true, "maxCpuInVcpu": 8, "maxMemoryInGibibytes": 32, "maxGpu": 2 });
    it.edit(pools(json!({
        "gpuOverride": { "diskSizeInGib": 200, "spotEnabled": true, "limits": limits },
        "cronjobOverride": { "consolidateAfter": "10m" },
    })));
    let live = it.feature("KARPENTER");
    assert_eq!(
        [&live["disk_iops"], &live["qovery_node_pools"]["gpu_override"]["limits"]["max_gpu"]],
        [4000, 2]
    );
    assert_eq!(live["qovery_node_pools"]["cronjob_override"]["consolidate_after"], "10m");

    it.edit(pools(json!({ "gpuOverride": null, "cronjobOverride": null })));
    let live = it.feature("KARPENTER")["qovery_node_pools"].take();
    assert_eq!([live.get("gpu_override"), live.get("cronjob_override")], [None, None]);
}
