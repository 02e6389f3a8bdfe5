//! A running `flotilla-sandbox` and its control API.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use reqwest::blocking::Client;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::waiting::PATIENCE;
use crate::{Running, eventually, isolated, plugin_binary, root, sandbox_binary};

/// A long operation takes 50 ms: a wait's first look finds it running, and its second, done.
const BRISK: f64 = 20.0;

static HTTP: LazyLock<Client> = LazyLock::new(|| {
    Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap()
});

/// Stands in for the system's roots, which take a debug build long to load.
static UNRELATED_ROOT: LazyLock<String> =
    LazyLock::new(|| rcgen::generate_simple_self_signed([]).unwrap().cert.pem());

/// Which Kubernetes programs a sandbox finds.
#[derive(Clone, Copy, PartialEq)]
enum Programs<'a> {
    None,
    Pinned,
    OfRelease(&'a str),
}

pub struct Sandbox {
    url: String,
    variables: BTreeMap<String, String>,
    process: Mutex<Running>,
    home: TempDir,
}

/// A logged request, and its answer if it has had one.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exchange {
    pub platform: String,
    /// `read`, `write` or `signIn`.
    pub role: String,
    pub method: String,
    /// Percent-encoded, as sent.
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    /// Null if empty, and a string if not JSON. So is `answer`.
    pub body: Json,
    pub fault: Option<String>,
    pub received_at: f64,
    pub status: Option<u16>,
    pub answer_headers: BTreeMap<String, String>,
    pub answer: Json,
}

impl Exchange {
    pub fn is_write(&self) -> bool {
        self.role == "write"
    }

    /// As in `POST /projects`.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.path)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Object {
    pub platform: String,
    pub kind: String,
    pub id: String,
    pub state: Json,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    /// Null if empty, and a string if not JSON.
    pub body: Json,
}

impl Answer {
    /// Asserts a 2xx status, and gives the body.
    #[track_caller]
    pub fn ok(self) -> Json {
        assert!((200..300).contains(&self.status), "got {}: {}", self.status, self.body);
        self.body
    }
}

impl Sandbox {
    /// Serves `modules`. `outscale` and `upgrade` start a Kubernetes API server, which takes seconds.
    pub fn start(modules: &[&str]) -> Self {
        Self::launch(modules, Programs::Pinned, &[])
    }

    /// Runs kube-controller-manager and system-upgrade-controller in place of their stand-ins.
    pub fn with_real_controllers(modules: &[&str]) -> Self {
        Self::launch(modules, Programs::Pinned, &["--real-controllers"])
    }

    /// Hides `etcd` and `kube-apiserver` from it, for tests of OKS that need neither.
    pub fn without_kubernetes(modules: &[&str]) -> Self {
        Self::launch(modules, Programs::None, &[])
    }

    /// Serves `upgrade` on the API server of an earlier release, such as `1.24`.
    pub fn on_kubernetes(release: &str) -> Self {
        Self::launch(&["upgrade"], Programs::OfRelease(release), &[])
    }

    fn launch(modules: &[&str], programs: Programs, flags: &[&str]) -> Self {
        let home = TempDir::new().unwrap();
        let mut command = isolated(sandbox_binary(), home.path());
        match programs {
            Programs::None => drop(command.env("PATH", home.path())),
            Programs::Pinned => {}
            Programs::OfRelease(release) => {
                let own = root().join(format!(".tools/kubernetes-{release}/bin"));
                assert!(own.is_dir(), "{} is missing: run `make tools`", own.display());
                command
                    .env("PATH", std::env::join_paths([own, root().join(".tools/bin")]).unwrap());
            }
        }
        command.args(flags);
        command.args(["run", "--only", &modules.join(","), "--speed", &BRISK.to_string(), "--"]);
        // `read` returns when this process ends, however it ends, and the sandbox then stops.
        command.args(["/bin/sh", "-c", "echo $FLOTILLA_SANDBOX_URL; read never"]);
        let mut process = Running::spawn(&mut command);
        let url = process.first_line();
        let warnings = process.text();
        assert!(programs == Programs::None || !warnings.contains("is not served"), "{warnings}");
        let mut sandbox = Self { url, variables: BTreeMap::new(), process: process.into(), home };
        sandbox.save("roots.pem", &*UNRELATED_ROOT);
        sandbox.variables = parse(sandbox.control("GET", "/environment", Json::Null)["set"].take());
        sandbox
    }

    pub fn variables(&self) -> &BTreeMap<String, String> {
        &self.variables
    }

    #[track_caller]
    pub fn var(&self, name: &str) -> &str {
        self.variables.get(name).unwrap_or_else(|| panic!("the sandbox does not set {name}"))
    }

    /// The home folder of [`Self::command`]: a place for a test's files.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Writes a file under [`Self::home`], and gives its path.
    pub fn save(&self, file: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.home().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    /// Like [`Self::save`], for an executable shell script.
    pub fn save_script(&self, file: &str, script: &str) -> String {
        let path = self.save(file, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o700)).unwrap();
        path
    }

    /// A command that sees the sandbox's variables and no others.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = isolated(program, self.home());
        command.envs(&self.variables).env("SSL_CERT_FILE", self.home().join("roots.pem"));
        command
    }

    /// Change its environment, and hand it to [`crate::Plugin::launch`].
    pub fn plugin_command(&self) -> Command {
        self.command(plugin_binary())
    }

    /// Calls the control API. A null `body` sends none.
    pub fn call(&self, method: &str, path: &str, headers: &[(&str, &str)], body: Json) -> Answer {
        let mut request = HTTP.request(method.parse().unwrap(), format!("{}{path}", self.url));
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let response = if body.is_null() { request } else { request.json(&body) }.send().unwrap();
        let headers = response.headers().iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        let (status, headers) = (response.status().as_u16(), headers.collect());
        let body = match response.text().unwrap() {
            text if text.is_empty() => Json::Null,
            text => serde_json::from_str(&text).unwrap_or(Json::String(text)),
        };
        Answer { status, headers, body }
    }

    /// A call to the control API that must succeed, such as a platform's `/platforms/NAME/…`.
    #[track_caller]
    pub fn control(&self, method: &str, path: &str, body: Json) -> Json {
        self.call(method, path, &[], body).ok()
    }

    /// Chooses among the variants of a platform's behaviour, which its page in `docs/sandbox` lists.
    #[track_caller]
    pub fn behave(&self, platform: &str, choices: Json) {
        match platform {
            "qovery" => self.control("POST", "/platforms/qovery/options", choices),
            _ => self.control("PATCH", &format!("/platforms/{platform}/behaviour"), choices),
        };
    }

    /// A signed call to the vendor's API that is not logged: a change behind Pulumi's back.
    pub fn vendor(&self, platform: &str, method: &str, path: &str, body: Json) -> Answer {
        let merges = platform == "kubernetes" && method == "PATCH";
        let headers = merges.then_some(("content-type", "application/merge-patch+json"));
        self.call(method, &format!("/vendor/{platform}{path}"), headers.as_slice(), body)
    }

    pub fn objects(&self) -> Vec<Object> {
        parse(self.control("GET", "/objects", Json::Null))
    }

    /// The index of the next request.
    pub fn mark(&self) -> usize {
        parse(self.control("GET", "/requests/count", Json::Null))
    }

    pub fn requests(&self) -> Vec<Exchange> {
        self.requests_since(0)
    }

    pub fn requests_since(&self, mark: usize) -> Vec<Exchange> {
        parse(self.control("GET", &format!("/requests?since={mark}"), Json::Null))
    }

    /// The writes since `mark`, each as in `POST /projects`.
    pub fn writes_since(&self, mark: usize) -> Vec<String> {
        let requests = self.requests_since(mark);
        requests.iter().filter(|each| each.is_write()).map(Exchange::line).collect()
    }

    /// Waits until a request since `mark` satisfies `wanted`.
    #[track_caller]
    pub fn wait_for_request(&self, mark: usize, wanted: impl Fn(&Exchange) -> bool) -> Exchange {
        eventually("a request", || self.requests_since(mark).into_iter().find(&wanted))
    }

    /// Arms a fault, as `docs/sandbox.md` describes them.
    #[track_caller]
    pub fn fault(&self, fault: Json) {
        self.control("POST", "/faults", fault);
    }

    /// Runs `work` against an API that refuses everything after one write.
    pub fn refusing_after_one_write<T>(&self, work: impl FnOnce() -> T) -> T {
        self.fault(json!({ "afterWrites": 1, "times": 0, "effect": "failBefore", "status": 400 }));
        let outcome = work();
        self.clear_faults();
        outcome
    }

    pub fn clear_faults(&self) {
        self.control("DELETE", "/faults", Json::Null);
    }

    /// At 1, a long operation takes a second.
    pub fn set_speed(&self, speed: f64) {
        self.control("POST", "/clock", json!({ "speed": speed }));
    }

    /// No long operation ends until [`Self::resume`] or [`Self::advance`].
    pub fn hold(&self) {
        self.set_speed(0.0);
    }

    /// Back to the speed that it started with.
    pub fn resume(&self) {
        self.set_speed(BRISK);
    }

    /// Every long operation is over by the next request.
    pub fn instant(&self) {
        self.set_speed(1e6);
    }

    pub fn advance(&self, seconds: f64) {
        self.control("POST", "/clock", json!({ "advance": seconds }));
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let ended = self.process.get_mut().unwrap().wait();
        if std::thread::panicking() && !ended.stderr.is_empty() {
            eprintln!("the sandbox said:\n{}", ended.stderr);
        }
    }
}

fn parse<T: DeserializeOwned>(json: Json) -> T {
    serde_json::from_value(json).unwrap()
}
