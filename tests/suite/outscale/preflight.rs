//! The check of a new `version`, and stepwise upgrades.

use harness::unknown;
use serde_json::json;

use super::Account;
use crate::estate::{TIGHT_BUDGET, add_tight_budget, remove_tight_budget};

const OFFER: &str = "OKS offers 1.30, 1.31, 1.32, 1.33, 1.34.";

#[test]
fn what_oks_would_refuse_fails_in_preview_with_what_it_offers() {
    let account = Account::new();
    let cluster = account.cluster(json!({ "version": "1.32" }));
    let preview = |patch| cluster.preview(&account.inputs(patch));
    preview(json!({ "version": "1.35", "stepwise": true }))
        .unwrap_err()
        .mentions(&["1.35 is not on offer", OFFER]);
    preview(json!({ "version": "1.34" })).unwrap_err().mentions(&["stepwise", OFFER]);
    preview(json!({ "version": "1.31" })).unwrap_err().mentions(&["cannot go down", OFFER]);
    let new = account.inputs(json!({ "version": "1.35", "projectId": unknown() }));
    account.new_cluster().preview(&new).unwrap_err().mentions(&[OFFER]);

    let mark = account.sandbox.mark();
    preview(json!({ "version": "1.32", "description": "new" })).unwrap();
    preview(json!({ "version": "1.35", "stepwise": true, "preflight": { "mode": "Off" } }))
        .unwrap();
    assert_eq!(account.sandbox.mark(), mark);

    preview(json!({ "version": "1.33", "preflight": { "mode": "Enforce" } })).unwrap();
    account.plugin.wait_for_warning("unchecked: the whole cluster");
}

#[test]
fn a_stepwise_upgrade_is_checked_before_each_step_and_carries_on() {
    let account = Account::with_kubernetes();
    let mut cluster = account.cluster(json!({}));
    let inputs = account
        .inputs(json!({ "version": "1.34", "stepwise": true, "preflight": { "mode": "Enforce" } }));
    cluster.preview(&inputs).unwrap();
    assert!(
        account.plugin.logs().iter().any(|log| log.message.contains("1.31 → 1.32 → 1.33 → 1.34"))
    );

    account.sandbox.hold();
    let spoil = || {
        add_tight_budget(&account.sandbox);
        account.sandbox.resume();
    };
    let mark = account.sandbox.mark();
    let has_begun = || !account.sandbox.writes_since(mark).is_empty();
    let (outcome, _) = harness::midway(|| cluster.up(&inputs), has_begun, spoil);
    outcome.unwrap_err().mentions(&["the cluster on 1.32", TIGHT_BUDGET]);
    assert_eq!(account.stored(&cluster)["version"], "1.32");

    remove_tight_budget(&account.sandbox);
    cluster.up(&inputs).unwrap();
    assert_eq!(account.stored(&cluster)["version"], "1.34");
    cluster.assert_settled(&inputs);
}
