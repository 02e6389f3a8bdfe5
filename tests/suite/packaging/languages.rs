//! The examples in each language, built by `make examples` against the generated SDKs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harness::values::merged;
use harness::{Finished, Plugin, Sandbox, Stack, read, root};
use serde_json::{Value as Json, json};

const RESOURCE_GROUP: &str =
    "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop";

/// An example, and the command that runs it inline. That takes `up` or `preview` last.
struct Example<'a> {
    stack: Stack<'a>,
    inline: Vec<PathBuf>,
}

impl<'a> Example<'a> {
    fn new(sandbox: &'a Sandbox, name: &str, inline: Vec<PathBuf>) -> Self {
        Self { stack: Stack::example(sandbox, name), inline }
    }

    fn run(&self, action: &str) -> Finished {
        Finished::of(self.stack.command(&self.inline[0]).args(&self.inline[1..]).arg(action))
    }

    fn deploys_and_settles(&self) -> Json {
        self.run("up").succeeds();
        self.run("preview").succeeds();
        self.stack.outputs()
    }
}

#[track_caller]
pub fn built(path: impl AsRef<Path>) -> PathBuf {
    let path = root().join(path);
    assert!(path.exists(), "{} is missing: run `make examples`", path.display());
    path
}

fn configure(stack: &Stack, settings: &[(&str, &str)]) {
    let pairs = settings.iter().map(|(key, value)| format!("--plaintext={key}={value}"));
    Finished::of(stack.command("pulumi").args(["config", "set-all"]).args(pairs)).succeeds();
}

#[test]
fn typescript_upgrades_five_platforms_in_waves_and_a_failure_stops_the_next() {
    let sandbox = Sandbox::start(&["outscale", "upgrade", "azure", "gke", "qovery"]);
    let scaleway = crate::cases::Case::load("qovery/ScalewayCredentials").inputs;
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    let scaleway =
        merged(&scaleway, &json!({ "organizationId": organization, "name": "scaleway" }));
    let mut scaleway =
        Plugin::start(&sandbox).resource("qovery:ScalewayCredentials", "it").created(scaleway);
    let canary = format!("{}/health/canary", sandbox.var("FLOTILLA_SANDBOX_URL"));
    let program = built("examples/upgrade-waves-typescript/bin/index.js");
    let inline = vec!["node".into(), built("tests/inline/inline.cjs"), program];
    let example = Example::new(&sandbox, "upgrade-waves-typescript", inline);
    configure(
        &example.stack,
        &[
            ("version", "1.33.4"),
            ("approvedVersion", "1.33.4"),
            ("soak", "1s"),
            ("canaryUrl", &canary),
            ("organizationId", organization),
            ("scalewayCredentialsId", &scaleway.id()),
            ("resourceGroupId", RESOURCE_GROUP),
            ("adminAddress", "203.0.113.7"),
            ("adminUser", "admin@example.com"),
            ("tenantId", "11111111-1111-1111-1111-111111111111"),
            ("applicationId", "22222222-2222-2222-2222-222222222222"),
            ("sshPublicKey", "ssh-rsa AAAAB3NzaC1yc2E admin@example.com"),
        ],
    );
    example.deploys_and_settles();
    let written_since = |mark| {
        let writes = sandbox.requests_since(mark).into_iter().filter(|each| each.is_write());
        Vec::from_iter(writes.map(|each| each.platform).collect::<BTreeSet<_>>())
    };
    let azure_clusters = |clusters: Json| sandbox.behave("azure", json!({ "clusters": clusters }));

    configure(&example.stack, &[("version", "1.34.1")]);
    let mark = sandbox.mark();
    example.run("up").fails_with(&["needs an approval of 1.34.1"]);
    assert_eq!(written_since(mark), ["kubernetes", "outscale", "qovery"]);

    configure(&example.stack, &[("approvedVersion", "1.34.1")]);
    azure_clusters(json!({ "america": { "fails": "no quota for surge nodes" } }));
    let mark = sandbox.mark();
    example.run("up").fails_with(&["america", "no quota for surge nodes"]);
    assert_eq!(written_since(mark), ["azure"]);

    azure_clusters(json!({}));
    let mark = sandbox.mark();
    let versions = json!({
        "lab": "v1.34.1+k3s1",
        "staging": "1.34",
        "previews": "1.34",
        "production": "1.34.1",
        "analytics": "1.34.6-gke.200",
    });
    assert_eq!(example.deploys_and_settles()["versions"], versions);
    assert_eq!(written_since(mark), ["azure", "gke"]);

    example.stack.destroy().succeeds();
    scaleway.destroy().unwrap();
    assert_eq!(sandbox.objects(), []);
}

#[test]
fn python_deploys_two_qovery_environments() {
    let sandbox = Sandbox::start(&["qovery"]);
    let organization = sandbox.var("FLOTILLA_SANDBOX_QOVERY_ORG");
    crate::qovery::deployed_cluster(&Plugin::start(&sandbox), organization);
    let before = sandbox.objects().len();
    let inline = vec![built(".tools/venv/bin/python"), built("tests/inline/inline.py")];
    let example = Example::new(&sandbox, "qovery-python", inline);
    example.stack.write("__main__.py", &read("examples/qovery-python/__main__.py"));
    configure(&example.stack, &[("organizationId", organization), ("clusterName", "main")]);

    let urls = example.deploys_and_settles();
    assert!(urls["staging"].as_str().unwrap().starts_with("https://z"), "{urls}");
    assert_ne!(urls["staging"], urls["production"]);
    assert!(!example.stack.export().to_string().contains("postgres://"));
    example.stack.destroy().succeeds();
    assert_eq!(sandbox.objects().len(), before);
}

#[test]
fn go_makes_an_oks_cluster_with_nodes() {
    // Not a lease: the example leaves its node pools to go with the cluster.
    let sandbox = Sandbox::start(&["outscale"]);
    let example = Example::new(&sandbox, "outscale-go", vec![built("target/examples/outscale-go")]);
    configure(&example.stack, &[("adminAddress", "203.0.113.7")]);

    let outputs = example.deploys_and_settles();
    assert!(outputs["kubeconfig"].as_str().unwrap().contains("client-key-data"));
    assert_eq!(example.stack.resources().len(), 3);
    example.stack.destroy().succeeds();
    assert!(sandbox.objects().iter().all(|object| object.platform != "outscale"));
}

#[test]
fn java_puts_clusters_into_a_fleet() {
    let sandbox = Sandbox::start(&["azure"]);
    // The jar spares each command a run of Maven, which would look beyond loopback.
    let jar = built("examples/azure-java/target/azure-java-1.0.jar");
    let runtime = json!({ "name": "java", "options": { "binary": jar } });
    let project = read("examples/azure-java/Pulumi.yaml");
    let stack =
        Stack::new(&sandbox, project.replace("runtime: java", &format!("runtime: {runtime}")));
    configure(&stack, &[("resourceGroupId", RESOURCE_GROUP)]);

    stack.up().succeeds();
    assert_eq!(stack.resources().len(), 6);
    stack.expect_no_changes();
    stack.destroy().succeeds();
    assert_eq!(sandbox.objects(), []);
}

#[test]
fn every_sdk_pins_the_plugin_and_keeps_secrets_secret() {
    let read = |file: &str| read(built(format!("sdk/{file}")));
    for file in [
        "nodejs/package.json",
        "python/pulumi_flotilla/pulumi-plugin.json",
        "go/flotilla/pulumi-plugin.json",
        "dotnet/pulumi-plugin.json",
    ] {
        let manifest: Json = serde_json::from_str(&read(file)).unwrap();
        let plugin = manifest.get("pulumi").unwrap_or(&manifest);
        assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"), "{file}");
    }
    let credentials = read("dotnet/Qovery/AwsCredentials.cs");
    let (_, secret_outputs) = credentials.split_once("AdditionalSecretOutputs").unwrap();
    assert!(secret_outputs.split('}').next().unwrap().contains("secretAccessKey"));
}
