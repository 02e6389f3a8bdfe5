//! A 404 means "gone" only to the account that made the object.

use harness::{Plugin, Resource};
use serde_json::{Value as Json, json};

use super::Account;

const OTHER_KEYS: [(&str, &str); 2] = [
    ("OSC_ACCESS_KEY", "SANDBOXOKSACCESSKEY2"),
    ("OSC_SECRET_KEY", "SANDBOXOKSSECRETKEY9A3E5C1D07B48F26E1D42"),
];

impl Account {
    /// `resource`, as a run with these variables and settings has it. The profiles `own` and
    /// `other` are for the two accounts.
    fn run_with(
        &self,
        resource: &Resource,
        variables: &[(&str, &str)],
        settings: Json,
    ) -> Resource {
        let keys =
            |access: &str, secret: &str| json!({ "access_key": access, "secret_key": secret });
        let profiles = json!({
            "own": keys(self.sandbox.var("OSC_ACCESS_KEY"), self.sandbox.var("OSC_SECRET_KEY")),
            "other": keys(OTHER_KEYS[0].1, OTHER_KEYS[1].1),
        });
        self.sandbox.save(".osc/config.json", profiles.to_string());
        let mut command = self.sandbox.plugin_command();
        command.env_remove("OSC_CONFIG_FILE").envs(variables.iter().copied());
        let mut resource = resource.clone();
        resource.plugin = Plugin::launch(&mut command, json!({ "outscale": settings }));
        resource
    }
}

#[test]
fn another_account_neither_drops_nor_deletes_and_a_named_profile_beats_its_keys() {
    let account = Account::new();
    for resource in [&account.cluster(json!({})), &account.project] {
        let id = resource.outputs()["accountId"].as_str().unwrap().to_owned();
        assert!(id.len() == 12 && id.parse::<u64>().is_ok(), "{id}");
        let mut stranger = account.run_with(resource, &OTHER_KEYS, json!({}));
        stranger.refresh().unwrap_err().mentions(&[&format!("made by the account {id}")]);
        stranger.destroy().unwrap_err().mentions(&[&id]);

        let mut owner = account.run_with(resource, &OTHER_KEYS, json!({ "profile": "own" }));
        assert!(!owner.refresh().unwrap().unwrap().changes());
        owner.destroy().unwrap();
        let login = json!({ "login": "sandbox@example.com", "password": "sandbox-oks-password" });
        assert_eq!(account.run_with(resource, &[], login).refresh(), Ok(None));
    }
}

#[test]
fn state_without_an_account_is_not_gone_while_profile_and_environment_disagree() {
    let mut account = Account::new();
    let id = account.project.outputs()["accountId"].clone();
    account.project.state.as_mut().unwrap().outputs.as_object_mut().unwrap().remove("accountId");
    let old = &account.project;
    let mut disputed = account.run_with(old, &[], json!({ "profile": "other" }));
    disputed.refresh().unwrap_err().mentions(&["the named profile", "OSC_*"]);
    disputed.destroy().unwrap_err().mentions(&["the named profile"]);

    let mut found = account.run_with(old, &OTHER_KEYS, json!({ "profile": "own" }));
    let mut refreshed = found.clone();
    refreshed.refresh().unwrap();
    assert_eq!(refreshed.outputs()["accountId"], id);
    found.destroy().unwrap();
    assert_eq!(account.run_with(old, &[], json!({ "profile": "own" })).refresh(), Ok(None));
}

#[test]
fn credentials_stand_in_for_an_id_that_outscale_withholds() {
    let account = Account::new();
    let without_main_api = [("OSC_ENDPOINT_API", "")];
    let cluster = account.run_with(&account.new_cluster(), &without_main_api, json!({}));
    let mut cluster = cluster.created(account.inputs(json!({})));
    let stranger = account.run_with(&cluster, &OTHER_KEYS, json!({})).refresh();
    stranger.unwrap_err().mentions(&["made by the account credentials:"]);

    let mut later = account.run_with(&cluster, &[], json!({}));
    later.refresh().unwrap();
    assert_eq!(later.outputs()["accountId"], account.project.outputs()["accountId"]);
    later.destroy().unwrap();
    assert_eq!(cluster.refresh(), Ok(None));
}
