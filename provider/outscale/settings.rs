//! Works out the account and the endpoint: from configuration, then `OSC_*`, then a profile.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::profile::Profile;
use crate::machine::given;
use crate::net::Endpoint;
use crate::operation::{Error, Result};
use crate::resource::Flag::{Env, Secret};

const DEFAULT_REGION: &str = "eu-west-2";

/// How to reach Outscale Kubernetes Service. What is unset comes from the `OSC_*` variables, and
/// then from a profile.
//
// Credentials do without the flag `Env`, which would fill in each half of a pair on its own.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "OutscaleSettings")]
pub struct Settings {
    /// An access key of the root account; OKS refuses those of EIM users. Without credentials
    /// here, `OSC_ACCESS_KEY` and `OSC_SECRET_KEY` are used.
    #[schemars(transform = Secret)]
    access_key_id: Option<String>,
    /// The secret key that belongs to `accessKeyId`.
    #[schemars(transform = Secret)]
    secret_key_id: Option<String>,
    /// The account's e-mail address, to sign in without keys. Without credentials here,
    /// `OSC_LOGIN` and `OSC_PASSWORD` are used.
    login: Option<String>,
    /// The password that belongs to `login`.
    #[schemars(transform = Secret)]
    password: Option<String>,
    /// The region whose API is called: `eu-west-2` unless the profile names another.
    #[schemars(transform = Env(&["OSC_REGION"]))]
    region: Option<String>,
    /// The API's whole URL, with `/api/v2`, in place of the region's.
    #[schemars(transform = Env(&["OSC_ENDPOINT_OKS"]))]
    endpoint: Option<String>,
    /// The profile to use: otherwise the one marked `"default": true`, or else the one called
    /// `default`.
    #[schemars(transform = Env(&["OSC_PROFILE"]))]
    profile: Option<String>,
    /// The file that holds the profiles, if not `~/.osc/config.json`.
    #[schemars(transform = Env(&["OSC_CONFIG_FILE"]))]
    config_file: Option<String>,
}

#[derive(PartialEq)]
#[cfg_attr(test, derive(Debug))]
pub enum Credentials {
    Keys { access: String, secret: String },
    Login { login: String, password: String },
}

/// Who calls, and where.
pub struct Account {
    pub credentials: Credentials,
    pub endpoint: Endpoint,
    pub region: String,
}

impl Settings {
    /// `env` gives a variable, and `locate` the file at a path that may start with `~`.
    pub fn resolve(
        self,
        env: impl Fn(&str) -> Option<String>,
        locate: impl Fn(&str) -> PathBuf,
    ) -> Result<Account> {
        let names = ["accessKeyId", "secretKeyId", "login", "password"];
        let values = [&self.access_key_id, &self.secret_key_id, &self.login, &self.password];
        let mut credentials = pair("`flotilla:outscale`", names, values.map(Clone::clone))?;
        if credentials.is_none() {
            let names = ["OSC_ACCESS_KEY", "OSC_SECRET_KEY", "OSC_LOGIN", "OSC_PASSWORD"];
            credentials = pair("the environment", names, names.map(&env))?;
        }

        let (region, endpoint) = (filled(self.region.clone()), filled(self.endpoint.clone()));
        let complete = credentials.is_some() && endpoint.is_some();
        let profile = match complete {
            true => Profile::default(),
            false => Profile::load(filled(self.profile), filled(self.config_file), locate)?,
        };
        if credentials.is_none() {
            let names = ["access_key", "secret_key", "login", "password"];
            credentials = pair(&profile.place, names, names.map(|name| profile.text(name)))?;
        }
        let credentials = credentials.ok_or_else(|| {
            Error::new("no Outscale credentials were found").with_hint(
                "Set `accessKeyId` and `secretKeyId` in `flotilla:outscale`, or OSC_ACCESS_KEY and \
                 OSC_SECRET_KEY, or put a profile called `default` in ~/.osc/config.json.",
            )
        })?;

        let home_region = profile.text("region").unwrap_or_else(|| DEFAULT_REGION.to_owned());
        let region = region.unwrap_or_else(|| home_region.clone());
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(Error::new("the Outscale region must be a name such as eu-west-2"));
        }
        // A profile's endpoint serves the profile's region, not one that overrides it.
        let overridden = profile.text("region").is_some() && region != home_region;
        let endpoint = endpoint.or(profile.text("endpoints.oks").filter(|_| !overridden));
        let url = match endpoint {
            Some(url) if url.contains("://") => url,
            Some(bare) => {
                let scheme = filled(env("OSC_PROTOCOL")).or(profile.text("protocol"));
                format!("{}://{bare}", scheme.as_deref().unwrap_or("https"))
            }
            None => format!("https://api.{region}.oks.outscale.com/api/v2"),
        };
        let endpoint = Endpoint::parse(&url, "the OKS endpoint")?;
        let region = region_in(&endpoint).map_or(region, str::to_owned);
        Ok(Account { credentials, endpoint, region })
    }
}

/// The credentials in one place, given as access key, secret key, login and password.
/// Half a pair is an error, because the other half would come from another account.
fn pair(place: &str, names: [&str; 4], values: [Option<String>; 4]) -> Result<Option<Credentials>> {
    let half = |set: usize, unset: usize| {
        Err(Error::new(format!("{place} has `{}` but no `{}`", names[set], names[unset]))
            .with_hint("Set both there, or neither: a pair is never mixed from two places."))
    };
    match values.map(filled) {
        [Some(access), Some(secret), ..] => Ok(Some(Credentials::Keys { access, secret })),
        [Some(_), None, ..] => half(0, 1),
        [None, Some(_), ..] => half(1, 0),
        [.., Some(login), Some(password)] => Ok(Some(Credentials::Login { login, password })),
        [.., Some(_), None] => half(2, 3),
        [.., None, Some(_)] => half(3, 2),
        [.., None, None] => Ok(None),
    }
}

fn filled(text: Option<String>) -> Option<String> {
    given(text.as_deref()).map(str::to_owned)
}

fn region_in(endpoint: &Endpoint) -> Option<&str> {
    endpoint.url().host_str()?.strip_prefix("api.")?.strip_suffix(".oks.outscale.com")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    const PROFILES: &str = r#"{
        "default": {"access_key": "A-default", "secret_key": "S-default", "colour": 3},
        "gov": {"access_key": "A-gov", "secret_key": "S-gov", "region": "cloudgouv-eu-west-1",
                "endpoints": {"oks": "oks.example.com/api/v2"}}
    }"#;
    const KEYS: &[(&str, &str)] = &[("OSC_ACCESS_KEY", "A-env"), ("OSC_SECRET_KEY", "S-env\n")];

    fn resolve(settings: Json, env: &[(&str, &str)], file: Option<&str>) -> Result<Account> {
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

    fn refusal(outcome: Result<Account>) -> String {
        outcome.err().expect("it should be refused").to_string()
    }

    #[test]
    fn configuration_beats_the_environment_which_beats_the_profile() {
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
}
