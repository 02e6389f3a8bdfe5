//! The sandbox's real programs reach nothing but loopback.
//!
//! The forbidden address here is `0.0.0.0`. It is not a loopback address, so the sandbox must
//! refuse it, but a connection that did go out would end at this test's own listener.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};

use harness::{Answer, Lease, eventually};
use serde_json::{Value as Json, json};

const FORBIDDEN: &str = "0.0.0.0";
const REFUSAL: &str = "the sandbox reaches only loopback";
const NAMESPACE: &str = "/api/v1/namespaces/default";

/// A port of our own, to which nothing may connect.
pub struct Trap(TcpListener);

impl Trap {
    pub fn new() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn port(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    pub fn address(&self) -> String {
        format!("{FORBIDDEN}:{}", self.port())
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        assert_eq!(self.0.accept().map(drop).map_err(|it| it.kind()), Err(ErrorKind::WouldBlock));
    }
}

struct Probe {
    sandbox: Lease,
    trap: Trap,
}

impl Probe {
    fn call(&self, method: &str, path: &str, body: Json) -> Answer {
        self.sandbox.vendor("kubernetes", method, path, body)
    }

    /// Runs `check` while `object` is in `collection`.
    fn with(&self, collection: &str, object: Json, check: impl FnOnce()) {
        let made = self.call("POST", collection, object).ok();
        check();
        let name = made["metadata"]["name"].as_str().unwrap();
        self.call("DELETE", &format!("{collection}/{name}?gracePeriodSeconds=0"), Json::Null).ok();
    }

    #[track_caller]
    fn expect_refusal(&self, method: &str, path: &str, body: Json) {
        eventually(&format!("the refusal of {method} {path}"), || {
            let answer = self.call(method, path, body.clone());
            self.trap.assert_untouched();
            answer.body.to_string().contains(REFUSAL).then_some(())
        });
    }

    /// Runs `check` while a webhook guards the ConfigMaps like the one that it is given.
    fn with_webhook(&self, name: &str, client_config: Json, check: impl FnOnce(&str, Json)) {
        let labels = json!({ "guarded-by": name });
        let webhook = json!({
            "name": "guard.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": client_config, "objectSelector": { "matchLabels": labels },
            "timeoutSeconds": 1,
            "rules": [{
                "operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"],
            }],
        });
        let webhooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
        let guarded = json!({ "metadata": { "name": "guarded", "labels": labels } });
        self.with(webhooks, json!({ "metadata": { "name": name }, "webhooks": [webhook] }), || {
            check(&format!("{NAMESPACE}/configmaps?dryRun=All"), guarded);
        });
    }

    fn conversion_webhooks(&self, url: &Json) {
        let version = |name, storage| {
            let schema = json!({ "openAPIV3Schema": { "type": "object" } });
            json!({ "name": name, "served": true, "storage": storage, "schema": schema })
        };
        let webhook = json!({ "conversionReviewVersions": ["v1"], "clientConfig": url });
        let definition = json!({ "metadata": { "name": "things.converted.example.com" }, "spec": {
            "group": "converted.example.com", "scope": "Cluster",
            "names": { "kind": "Thing", "plural": "things" },
            "versions": [version("v1", true), version("v2", false)],
            "conversion": { "strategy": "Webhook", "webhook": webhook },
        }});
        let thing = json!({
            "apiVersion": "converted.example.com/v2", "kind": "Thing", "metadata": { "name": "a" },
        });
        self.with("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition, || {
            self.expect_refusal("POST", "/apis/converted.example.com/v2/things", thing);
        });
    }

    fn aggregated_apis(&self, service: &Json) {
        let api = json!({ "metadata": { "name": "v1.aggregated.example.com" }, "spec": {
            "group": "aggregated.example.com", "version": "v1", "service": service,
            "groupPriorityMinimum": 100, "versionPriority": 100, "insecureSkipTLSVerify": true,
        }});
        let apis = "/apis/apiregistration.k8s.io/v1/apiservices";
        self.with(apis, api, || {
            self.expect_refusal("GET", &format!("{apis}/v1.aggregated.example.com"), Json::Null);
        });
    }

    /// The pod is also the proof that a privileged one is admitted.
    fn kubelets(&self) {
        let node = json!({ "metadata": { "name": "outside" }, "status": {
            "addresses": [{ "type": "InternalIP", "address": FORBIDDEN }],
            "daemonEndpoints": { "kubeletEndpoint": { "Port": self.trap.port() } },
        }});
        let container =
            json!({ "name": "a", "image": "a", "securityContext": { "privileged": true } });
        let pod = json!({
            "metadata": { "name": "outside" }, "spec": { "nodeName": "outside", "containers": [container] },
        });
        self.with("/api/v1/nodes", node, || {
            self.expect_refusal("GET", "/api/v1/nodes/outside/proxy/healthz", Json::Null);
            self.with(&format!("{NAMESPACE}/pods"), pod, || {
                self.expect_refusal("GET", &format!("{NAMESPACE}/pods/outside/log"), Json::Null);
            });
        });
    }
}

#[test]
fn the_api_server_reaches_only_loopback() {
    let probe = Probe { sandbox: Lease::kubernetes(), trap: Trap::new() };
    let url = json!({ "url": format!("https://{}/", probe.trap.address()) });
    let service = json!({ "namespace": "default", "name": "outside", "port": probe.trap.port() });
    let refused = |path: &str, body| probe.expect_refusal("POST", path, body);

    probe.with_webhook("by-url", url.clone(), refused);
    probe.conversion_webhooks(&url);
    probe.kubelets();
    // A Service's cluster IP takes the same way out, but would leave the machine if that were open.
    let outside = json!({
        "metadata": { "name": "outside" }, "spec": { "type": "ExternalName", "externalName": FORBIDDEN },
    });
    probe.with(&format!("{NAMESPACE}/services"), outside, || {
        probe.with_webhook("by-service", json!({ "service": service }), refused);
        probe.aggregated_apis(&service);
    });

    let local = json!({ "url": format!("https://127.0.0.1:{}/", probe.trap.port()) });
    probe.with_webhook("on-loopback", local, |path, body| {
        eventually("a call to a webhook on loopback", || {
            probe.call("POST", path, body.clone());
            probe.trap.0.accept().ok()
        });
    });
}

#[test]
fn real_controllers_run_a_deployment_and_collect_its_garbage() {
    let sandbox = Lease::with_real_controllers();
    sandbox.kubectl(&["create", "deployment", "rolled", "--image=web", "--replicas=2"]).succeeds();
    let get = |path: &str| sandbox.vendor("kubernetes", "GET", path, Json::Null).ok();
    let deployment = "/apis/apps/v1/namespaces/default/deployments/rolled";
    eventually("two ready pods", || {
        (get(deployment)["status"]["readyReplicas"] == 2).then_some(())
    });
    sandbox.vendor("kubernetes", "DELETE", deployment, Json::Null).ok();
    let pods = format!("{NAMESPACE}/pods?labelSelector=app=rolled");
    eventually("the pods to go", || (get(&pods)["items"] == json!([])).then_some(()));
}
