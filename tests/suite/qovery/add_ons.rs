//! What is attached to a cluster: its DNS provider and Argo CD.

use harness::reveal;
use harness::values::merged;
use serde_json::json;

use super::account::Account;

#[test]
fn a_dns_provider_switches_service_and_outlasts_its_resource() {
    let account = Account::new();
    let cloudflare = json!({
        "clusterId": account.cluster(), "providerType": "CLOUDFLARE", "domain": "example.com",
        "cloudflare": { "email": "dns@example.com", "apiToken": "dns-secret" },
    });
    let mut dns = account.create("ClusterDnsProvider", &cloudflare);
    let key = json!({ "awsAccessKeyId": "AKIAEXAMPLE", "awsSecretAccessKey": "key-secret" });
    let route53 = json!({ "providerType": "ROUTE53", "route53": { "credentials": key, "awsRegion": "us-east-1" } });
    let mut route53 = merged(&cloudflare, &route53);
    dns.preview(&route53).unwrap_err().mentions(&["`cloudflare` is for CLOUDFLARE only"]);
    route53 = merged(&route53, &json!({ "cloudflare": null }));
    dns.up(&route53).unwrap();
    dns.assert_settled(&route53);

    let path = format!("/cluster/{}/dnsProvider", dns.id());
    dns.destroy().unwrap();
    assert_eq!(account.get(&path)["dns_provider"]["provider"], "ROUTE53");
}

#[test]
fn argocd_credentials_that_fail_their_trial_are_not_saved() {
    let account = Account::new();
    account.set(json!({ "argocdFailure": "authentication_failed" }));
    let inputs = json!({
        "clusterId": account.cluster(), "argocdUrl": "https://argocd.example.com", "argocdToken": "argocd-secret",
    });
    account
        .resource("ArgocdCredentials")
        .up(&inputs)
        .unwrap_err()
        .mentions(&["authentication_failed"]);
    assert!(account.calls(0, "POST /argoCdConfig").is_empty());
}

#[test]
fn a_mapping_that_is_not_indexed_yet_stays_in_state() {
    let account = Account::new();
    let (agent, url) = (account.cluster(), "https://example.com/a,b?c=d&e");
    let mut inputs = account
        .own(json!({ "agentClusterId": agent, "argocdClusterUrl": url, "clusterId": agent }));
    let mut mapping = account.create("ArgocdDestinationClusterMapping", &inputs);
    mapping.assert_settled(&inputs);
    inputs["clusterId"] = account.cluster().into();
    mapping.up(&inputs).unwrap();

    let argocd =
        json!({ "argocd_url": "https://argocd.example.com", "argocd_token": "argocd-secret" });
    account.console("POST", &format!("/cluster/{agent}/argoCdConfig"), argocd);
    let imported = account.resource("ArgocdDestinationClusterMapping").import(&mapping.id());
    assert_eq!(reveal(&imported.unwrap()), inputs);
    mapping.clone().destroy().unwrap();
    assert_eq!(mapping.refresh().unwrap(), None);
}

/// Argo CD credentials on a new cluster, whose ID they have.
fn argocd_credentials(account: &Account) -> harness::Resource {
    let inputs = json!({
        "clusterId": account.cluster(), "argocdUrl": "https://argocd.example.com", "argocdToken": "argocd-secret",
    });
    account.create("ArgocdCredentials", &inputs)
}

#[test]
fn a_weak_token_does_not_drop_argocd_credentials_that_are_not_indexed_yet() {
    let account = Account::new();
    let mut credentials = argocd_credentials(&account);
    account.set(json!({ "argocdNotIndexed": true, "weakToken": "objects" }));
    credentials.refresh().unwrap_err().mentions(&["403"]);

    account.set(json!({ "weakToken": "off", "missing": "forbidden" }));
    credentials.clone().destroy().unwrap();
    assert_eq!(credentials.refresh().unwrap(), None);
}

#[test]
fn a_refusal_to_delete_a_mapping_is_not_taken_for_its_absence() {
    let account = Account::new();
    let agent = argocd_credentials(&account).id();
    let url = "https://kubernetes.default.svc";
    let inputs = json!({ "agentClusterId": agent, "argocdClusterUrl": url, "clusterId": agent });
    let mut mapping = account.create("ArgocdDestinationClusterMapping", &account.own(inputs));
    let message = "Applications still exist";
    account.sandbox.fault(
        json!({ "method": "DELETE", "effect": "failBefore", "status": 400, "message": message }),
    );
    mapping.destroy().unwrap_err().mentions(&[message]);

    account.set(json!({ "missing": "badRequest" }));
    mapping.clone().destroy().unwrap();
    mapping.destroy().unwrap();
}
