use serde_json::{Value as Json, json};

use super::*;

const PROFILES: &str = r#"{
    "default": {"access_key": "A-default", "secret_key": "S-default", "colour": 3},
    "gov": {"access_key": "A-gov", "secret_key": "S-gov", "region": "cloudgouv-eu-west-1",
            "endpoints": {"oks": "oks.example.com/api/v2"}}
}"#;
const KEYS: &[(&str, &str)] = &[("OSC_ACCESS_KEY", "A-env"), ("OSC_SECRET_KEY", "S-env\n")];

fn resolve(settings: Json, env: &[(&str, &str)], file: Option<&str>) -> Result<Target> {
    let home = tempfile::tempdir().unwrap();
    if let Some(text) = file {
        std::fs::create_dir(home.path().join(".osc")).unwrap();
        std::fs::write(home.path().join(".osc/config.json"), text).unwrap();
    }
    let env = |name: &str| env.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into());
    let locate = |path: &str| home.path().join(path.trim_start_matches("~/"));
    serde_json::from_value::<Settings>(settings).unwrap().resolve(env, locate)
}

fn keys(of: &str) -> Credentials {
    Credentials::Keys { access: format!("A-{of}"), secret: format!("S-{of}") }
}

fn refusal(outcome: Result<Target>) -> String {
    outcome.err().expect("it should be refused").to_string()
}

#[test]
fn configuration_beats_the_environment_which_beats_the_default_profile() {
    let configured = json!({"accessKeyId": "A-config", "secretKeyId": "S-config"});
    for (settings, env, winner) in
        [(configured, KEYS, "config"), (json!({}), KEYS, "env"), (json!({}), &[], "default")]
    {
        assert_eq!(resolve(settings, env, Some(PROFILES)).unwrap().credentials, keys(winner));
    }
}

#[test]
fn half_a_pair_is_never_completed_from_elsewhere() {
    let said = refusal(resolve(json!({"accessKeyId": "A"}), KEYS, None));
    assert!(said.contains("has `accessKeyId` but no `secretKeyId`"), "{said}");
    let said = refusal(resolve(json!({}), &KEYS[1..], Some(PROFILES)));
    assert!(said.contains("has `OSC_SECRET_KEY` but no `OSC_ACCESS_KEY`"), "{said}");
}

#[test]
fn a_profile_marked_default_is_read_as_windows_saves_it() {
    let marked = PROFILES.replace(r#""region""#, r#""default": true, "region""#);
    let saved = format!("\u{feff}{}\r\n", marked.replace('\n', "\r\n"));
    let account = resolve(json!({}), &[], Some(&saved)).unwrap();
    assert_eq!(account.credentials, keys("gov"));
    assert_eq!(account.endpoint.url().as_str(), "https://oks.example.com/api/v2");
}

#[test]
fn another_region_leaves_the_profiles_endpoint_behind() {
    let settings = json!({"profile": "gov", "region": "eu-west-2"});
    let endpoint = resolve(settings, &[], Some(PROFILES)).unwrap().endpoint;
    assert_eq!(endpoint.url().as_str(), "https://api.eu-west-2.oks.outscale.com/api/v2");
}

#[test]
fn mistakes_are_named_and_no_key_is_quoted() {
    for (settings, file, cause) in [
        (json!({}), None, "no Outscale credentials"),
        (json!({"profile": "gov"}), None, "config.json cannot be read"),
        (json!({"profile": "prod"}), Some(PROFILES), r#"`prod` (it has ["default", "gov"])"#),
        (json!({}), Some("{\"default\": {\n\"secret_key\": \"S-1\",}}"), "comma at line 2"),
        (json!({}), Some(r#""S-1""#), "must hold an object"),
        (json!({"region": "example.com/"}), Some(PROFILES), "a name such as eu-west-2"),
    ] {
        let said = refusal(resolve(settings, &[], file));
        assert!(said.contains(cause) && !said.contains("S-"), "{said}");
    }
}

#[test]
fn a_named_profile_or_file_beats_the_environment_and_brings_its_region() {
    let env = [KEYS, &[("OSC_REGION", "eu-west-2")]].concat();
    let target = resolve(json!({"profile": "gov"}), &env, Some(PROFILES)).unwrap();
    assert_eq!((target.credentials, target.region.as_str()), (keys("gov"), "cloudgouv-eu-west-1"));
    assert!(target.overrules_environment);

    let file = json!({"configFile": "~/.osc/config.json"});
    assert_eq!(resolve(file.clone(), KEYS, Some(PROFILES)).unwrap().credentials, keys("default"));
    let keyless = resolve(file.clone(), KEYS, Some(r#"{"default": {}}"#)).unwrap();
    assert_eq!(keyless.credentials, keys("env"));
    let agreeing = resolve(file, KEYS, Some(&PROFILES.replace("-default", "-env"))).unwrap();
    assert!(!keyless.overrules_environment && !agreeing.overrules_environment);
}

#[test]
fn the_region_that_a_cli_writes_goes_with_that_profiles_keys() {
    let file = r#"{"default": {"access_key": "A", "secret_key": "S", "region_name": "cloudgouv-eu-west-1"}}"#;
    let target = resolve(json!({}), &[], Some(file)).unwrap();
    let hosts =
        [target.endpoint, target.main_endpoint.unwrap()].map(|it| it.url().authority().to_owned());
    assert_eq!(
        hosts,
        ["api.cloudgouv-eu-west-1.oks.outscale.com", "api.cloudgouv-eu-west-1.outscale.com"]
    );
    assert_eq!(resolve(json!({}), KEYS, Some(file)).unwrap().region, "eu-west-2");
}

#[test]
fn another_host_for_oks_keeps_every_request_away_from_outscale() {
    let target = resolve(json!({"endpoint": "http://127.0.0.1:1/api/v2"}), KEYS, None).unwrap();
    assert_eq!(target.main_endpoint, None);
}
