//! A Pulumi project with local state, run by the real CLI against a sandbox.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::process::kill_all_in;
use crate::{Finished, Running, Sandbox, State, plugin_binary};

/// Goes with the sandbox's passphrase. Writing it spares each stack a `pulumi stack init`.
const SALT: &str = "v1:9/FwE88VMW8=:v1:JF2M/oioJ5Kju69N:3e7JHF6uKdCtsYeHWmKKDXZycFLQMQ==";

/// The stack `test`. Each has its own state and plugin cache, so several can share a sandbox.
pub struct Stack<'a> {
    sandbox: &'a Sandbox,
    folder: TempDir,
    /// `None` removes a variable.
    variables: BTreeMap<String, Option<String>>,
}

impl<'a> Stack<'a> {
    /// `program` is a `Pulumi.yaml`, in YAML or JSON. `name` and `runtime` may be left out.
    pub fn new(sandbox: &'a Sandbox, program: impl ToString) -> Self {
        let stack = Self { sandbox, folder: TempDir::new().unwrap(), variables: BTreeMap::new() };
        let project = stack.set_program(program);
        let checkpoint = json!({ "stack": format!("organization/{project}/test") });
        let checkpoint = json!({ "version": 3, "checkpoint": checkpoint }).to_string();
        stack.write("../state/.pulumi/meta.yaml", "version: 1\n");
        stack.write(&format!("../state/.pulumi/stacks/{project}/test.json"), &checkpoint);
        stack.write("Pulumi.test.yaml", &format!("encryptionsalt: {SALT}\n"));
        stack.install_plugin();
        stack
    }

    /// With the `Pulumi.yaml` of `examples/NAME`.
    pub fn example(sandbox: &'a Sandbox, name: &str) -> Self {
        Self::new(sandbox, crate::read(format!("examples/{name}/Pulumi.yaml")))
    }

    /// The project's folder.
    pub fn dir(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    /// Writes a file, given from the project's folder.
    pub fn write(&self, file: &str, text: &str) {
        let path = self.dir().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// Replaces the program, and gives the project's name.
    pub fn set_program(&self, program: impl ToString) -> String {
        let mut text = program.to_string();
        let parsed: Option<Json> = serde_norway::from_str(&text).expect("the program is YAML");
        let mut parsed = parsed.unwrap_or_default();
        if parsed["name"].is_null() {
            (parsed["name"], parsed["runtime"]) = ("test".into(), "yaml".into());
            text = if text.trim_start().starts_with('{') {
                format!("{parsed:#}")
            } else {
                format!("name: test\nruntime: yaml\n{text}")
            };
        }
        self.write("Pulumi.yaml", &text);
        parsed["name"].as_str().unwrap().to_owned()
    }

    /// Replaces `old`, which must be there, throughout the program.
    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let program = std::fs::read_to_string(self.dir().join("Pulumi.yaml")).unwrap();
        assert!(program.contains(old), "the program has no {old:?}:\n{program}");
        self.write("Pulumi.yaml", &program.replace(old, new));
    }

    fn install_plugin(&self) {
        let cached = concat!("home/plugins/resource-flotilla-v", env!("CARGO_PKG_VERSION"));
        let folder = self.folder.path().join(cached);
        std::fs::create_dir_all(&folder).unwrap();
        std::os::unix::fs::symlink(plugin_binary(), folder.join("pulumi-resource-flotilla"))
            .unwrap();
    }

    /// Sets or removes a variable for later commands.
    pub fn set_env(&mut self, name: &str, value: Option<&str>) {
        self.variables.insert(name.to_owned(), value.map(str::to_owned));
    }

    /// Runs later commands with the CLI of `tools/newest`, and the pinned language hosts.
    pub fn use_newest_cli(&mut self) {
        let [newest, pinned] = [".tools/newest", ".tools/bin"].map(|it| crate::root().join(it));
        assert!(newest.join("pulumi").exists(), "`make tools` installs the newest CLI");
        let inherited = std::env::var("PATH").unwrap_or_default();
        let path = format!("{}:{}:{inherited}", newest.display(), pinned.display());
        self.set_env("PATH", Some(&path));
    }

    /// Any program, in the project's folder and with the offline settings.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = self.sandbox.command(program.as_ref());
        let folder = self.folder.path();
        command.current_dir(self.dir()).env("PULUMI_HOME", folder.join("home"));
        command.env("PULUMI_BACKEND_URL", format!("file://{}/state", folder.display()));
        command.envs([
            ("PULUMI_STACK", "test"),
            ("PULUMI_SKIP_UPDATE_CHECK", "true"),
            ("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true"),
            ("PULUMI_DISABLE_REGISTRY_RESOLVE", "true"),
            // The CLI lives for a second, so collecting garbage is wasted work.
            ("GOGC", "400"),
        ]);
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// Starts `pulumi ARGUMENTS`, for a test that interrupts it.
    pub fn spawn(&self, arguments: &[&str]) -> Running {
        let mut command = self.command("pulumi");
        Running::spawn(command.args(["--non-interactive", "--color=never"]).args(arguments))
    }

    pub fn pulumi(&self, arguments: &[&str]) -> Finished {
        self.spawn(arguments).wait()
    }

    /// Like `refresh` and `destroy`, this skips the preview.
    pub fn up(&self) -> Finished {
        self.spawn_up().wait()
    }

    pub fn spawn_up(&self) -> Running {
        self.spawn(&["up", "--yes", "--skip-preview"])
    }

    pub fn preview(&self) -> Finished {
        self.pulumi(&["preview", "--diff"])
    }

    /// The steps of `preview --json` that change something, each with `op`, `urn` and `detailedDiff`.
    #[track_caller]
    pub fn planned_steps(&self) -> Vec<Json> {
        let plan = self.pulumi(&["preview", "--json"]).json();
        let steps = plan["steps"].as_array().into_iter().flatten();
        steps.filter(|step| step["op"] != "same").cloned().collect()
    }

    pub fn refresh(&self) -> Finished {
        self.pulumi(&["refresh", "--yes", "--skip-preview", "--diff"])
    }

    pub fn destroy(&self) -> Finished {
        self.pulumi(&["destroy", "--yes", "--skip-preview"])
    }

    #[track_caller]
    pub fn expect_no_changes(&self) {
        self.pulumi(&["preview", "--diff", "--expect-no-changes"]).succeeds();
    }

    #[track_caller]
    pub fn expect_no_drift(&self) {
        let arguments = ["refresh", "--yes", "--skip-preview", "--diff", "--expect-no-changes"];
        self.pulumi(&arguments).succeeds();
    }

    /// Imports each `(token, name, id)` in one command, unprotected, and gives the generated program.
    #[track_caller]
    pub fn import(&self, resources: &[(&str, &str, &str)]) -> String {
        let entry =
            |(token, name, id): &(_, _, _)| json!({ "type": token, "name": name, "id": id });
        let resources: Vec<_> = resources.iter().map(entry).collect();
        self.write("import.json", &json!({ "resources": resources }).to_string());
        let files = ["--file=import.json", "--out=imported.yaml"];
        let arguments = [&["import", "--yes", "--skip-preview", "--protect=false"], &files[..]];
        self.pulumi(&arguments.concat()).succeeds();
        std::fs::read_to_string(self.dir().join("imported.yaml")).unwrap()
    }

    /// `pulumi stack export`, with secrets encrypted.
    #[track_caller]
    pub fn export(&self) -> Json {
        self.pulumi(&["stack", "export"]).json()
    }

    /// `pulumi stack import`.
    #[track_caller]
    pub fn load_state(&self, exported: &Json) {
        self.write("state.json", &exported.to_string());
        self.pulumi(&["stack", "import", "--force", "--file=state.json"]).succeeds();
    }

    /// Loads the state that another package's default provider would have left, given each
    /// resource as `(token, name, state)`. That package's plugin is not installed.
    #[track_caller]
    pub fn load_foreign_state(&self, resources: &[(&str, &str, State)]) {
        let urn = |token: &str, name: &str| format!("urn:pulumi:test::test::{token}::{name}");
        let root = urn("pulumi:pulumi:Stack", "test-test");
        let kind = format!("pulumi:providers:{}", resources[0].0.split(':').next().unwrap());
        let (provider, settings) = (urn(&kind, "default_1_0_0"), json!({ "version": "1.0.0" }));
        let mut all = vec![
            json!({ "urn": root, "type": "pulumi:pulumi:Stack" }),
            json!({
                "urn": provider, "type": kind, "custom": true, "id": "old",
                "inputs": settings, "outputs": settings,
            }),
        ];
        all.extend(resources.iter().map(|(token, name, State { id, inputs, outputs, .. })| {
            json!({
                "urn": urn(token, name), "type": token, "custom": true, "id": id, "parent": root,
                "provider": format!("{provider}::old"), "inputs": inputs, "outputs": outputs,
            })
        }));
        self.load_state(&json!({ "version": 3, "deployment": { "resources": all } }));
    }

    /// The stack's outputs, with secrets shown.
    #[track_caller]
    pub fn outputs(&self) -> Json {
        self.pulumi(&["stack", "output", "--json", "--show-secrets"]).json()
    }

    /// The resources in state by name, without the stack and providers. Each has `id`, `inputs`,
    /// `outputs` and maybe `initErrors`. Reads the backend's file, so it costs no command.
    pub fn resources(&self) -> BTreeMap<String, Json> {
        let mut projects = self.folder.path().join("state/.pulumi/stacks").read_dir().unwrap();
        let file = std::fs::read(projects.next().unwrap().unwrap().path().join("test.json"));
        let state: Json = serde_json::from_slice(&file.unwrap()).unwrap();
        let all = state["checkpoint"]["latest"]["resources"].as_array().into_iter().flatten();
        let ours = all.filter(|each| !each["type"].as_str().unwrap().starts_with("pulumi:"));
        let name = |each: &Json| Some(each["urn"].as_str()?.splitn(4, "::").last()?.to_owned());
        ours.map(|each| (name(each).unwrap(), each.clone())).collect()
    }
}

/// A language host outlives its CLI by five minutes if that is killed, and after every
/// `pulumi import` that generates code. It is in a group of its own, so only its folder tells whose it is.
impl Drop for Stack<'_> {
    fn drop(&mut self) {
        kill_all_in(self.folder.path());
    }
}
