//! Works out the account and the endpoint: from configuration, a named profile, `OSC_*`, and then
//! the default profile.

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::credentials::{Credentials, pair};
use super::profile::Profile;
use super::session::Tokens;
use crate::machine::given;
use crate::net::Endpoint;
use crate::operation::{Error, Result};
use crate::resource::Flag::{Env, Secret, SelectsTarget};
use crate::resource::flags;

const DEFAULT_REGION: &str = "eu-west-2";

/// How to reach Outscale Kubernetes Service. What is unset comes from a profile that is named,
/// then from the `OSC_*` variables, and then from the default profile.
//
// Few settings have the flag `Env`. It would let a variable outrank a named profile, and would fill
// in half of a pair of credentials.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "OutscaleSettings")]
pub struct Settings {
    /// An access key of the root account; OKS refuses those of EIM users. Without credentials
    /// here, `OSC_ACCESS_KEY` and `OSC_SECRET_KEY` are used.
    #[schemars(transform = flags([Secret, SelectsTarget]))]
    access_key_id: Option<String>,
    /// The secret key that belongs to `accessKeyId`.
    #[schemars(transform = flags([Secret, SelectsTarget]))]
    secret_key_id: Option<String>,
    /// The account's e-mail address, to sign in without keys. Without credentials here,
    /// `OSC_LOGIN` and `OSC_PASSWORD` are used.
    #[schemars(transform = SelectsTarget)]
    login: Option<String>,
    /// The password that belongs to `login`.
    #[schemars(transform = flags([Secret, SelectsTarget]))]
    password: Option<String>,
    /// The one-time code, for an account that asks for one.
    #[schemars(transform = flags([Secret, Env(&["OKS_OTP_CODE"])]))]
    otp_code: Option<String>,
    /// The region whose API is called: `eu-west-2` unless `OSC_REGION` or the profile names
    /// another.
    #[schemars(transform = SelectsTarget)]
    region: Option<String>,
    /// The API's whole URL, with `/api/v2`, in place of the region's. `OSC_ENDPOINT_OKS` can
    /// give it too.
    #[schemars(transform = SelectsTarget)]
    endpoint: Option<String>,
    /// The profile to use: otherwise the one marked `"default": true`, or else the one called
    /// `default`.
    #[schemars(transform = flags([SelectsTarget, Env(&["OSC_PROFILE"])]))]
    profile: Option<String>,
    /// The file that holds the profiles, if not `~/.osc/config.json` or
    /// `~/.oks_cli/config.json`.
    #[schemars(transform = flags([SelectsTarget, Env(&["OSC_CONFIG_FILE"])]))]
    config_file: Option<String>,
}

/// Who calls, and where.
pub struct Target {
    pub credentials: Credentials,
    /// Where the credentials came from.
    pub source: String,
    pub code: Option<String>,
    pub saved_tokens: Option<Tokens>,
    /// A named profile has won over an environment that leads somewhere else. State that records
    /// no account may come from either.
    pub overrules_environment: bool,
    pub region: String,
    pub endpoint: Endpoint,
    /// That of Outscale's main API, unless only OKS has been moved to another host.
    pub main_endpoint: Option<Endpoint>,
}

/// The part of a [`Target`] that says where.
#[derive(PartialEq)]
struct Location {
    region: String,
    endpoint: Endpoint,
    main_endpoint: Option<Endpoint>,
}

impl Settings {
    /// `env` gives a variable, and `locate` the file at a path that may start with `~`.
    pub fn resolve(
        self,
        env: impl Fn(&str) -> Option<String>,
        locate: impl Fn(&str) -> PathBuf,
    ) -> Result<Target> {
        let env = |name: &str| filled(&env(name));
        let names = ["accessKeyId", "secretKeyId", "login", "password"];
        let values = [&self.access_key_id, &self.secret_key_id, &self.login, &self.password];
        let configured = pair("`flotilla:outscale`", names, values.map(Clone::clone))?;
        let names = ["OSC_ACCESS_KEY", "OSC_SECRET_KEY", "OSC_LOGIN", "OSC_PASSWORD"];
        let in_environment = pair("the environment", names, names.map(env));
        let has_variables = !matches!(in_environment, Ok(None));

        let (name, file) = (given(self.profile.as_deref()), given(self.config_file.as_deref()));
        let is_named = name.is_some() || file.is_some();
        let has_others = configured.is_some() || (has_variables && !is_named);
        let has_endpoint = self.endpoint.is_some() || env("OSC_ENDPOINT_OKS").is_some();
        let mut profile = match has_others && has_endpoint {
            true => Profile::default(),
            false => Profile::load(name, file, locate)?,
        };
        // The region of a CLI's default profile belongs to that profile's own keys.
        if has_others && !is_named && profile.text("region").is_none() && profile.region().is_some()
        {
            profile = Profile::default();
        }
        let in_profile = if has_others { None } else { profile.credentials()? };

        let mut location = self.location(&env, &profile)?;
        let (mut overrules_environment, mut saved_tokens) = (false, None);
        let (credentials, source) = if let Some(credentials) = configured {
            (credentials, "`flotilla:outscale`".to_owned())
        } else if let Some(credentials) = in_profile {
            // The profile has won over the environment's keys, so its region and endpoints win too.
            if has_variables {
                let own = |name: &str| match name {
                    "OSC_REGION" => profile.region(),
                    "OSC_ENDPOINT_OKS" => profile.endpoint(),
                    "OSC_ENDPOINT_API" => profile.text("endpoints.api"),
                    _ => None,
                };
                let chosen = self.location(&|name| own(name).or_else(|| env(name)), &profile)?;
                overrules_environment = in_environment.ok().flatten().as_ref()
                    != Some(&credentials)
                    || chosen != location;
                location = chosen;
            }
            saved_tokens = profile.saved_tokens();
            (credentials, profile.place())
        } else {
            match in_environment?.ok_or_else(no_credentials)? {
                keys @ Credentials::Keys { .. } => (keys, "OSC_ACCESS_KEY".to_owned()),
                login => (login, "OSC_LOGIN".to_owned()),
            }
        };
        let (Location { region, endpoint, main_endpoint }, code) =
            (location, filled(&self.otp_code));
        Ok(Target {
            credentials,
            source,
            code,
            saved_tokens,
            overrules_environment,
            region,
            endpoint,
            main_endpoint,
        })
    }

    fn location(
        &self,
        env: &dyn Fn(&str) -> Option<String>,
        profile: &Profile,
    ) -> Result<Location> {
        let region = filled(&self.region).or_else(|| env("OSC_REGION")).or(profile.region());
        let region = region.unwrap_or_else(|| DEFAULT_REGION.to_owned());
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(Error::new("the Outscale region must be a name such as eu-west-2"));
        }
        // A profile's endpoints serve the profile's region, not one that overrides it.
        let is_at_home = profile.region().is_none_or(|home| home == region);
        let scheme = env("OSC_PROTOCOL").or(profile.text("protocol"));
        let parse = |url: String, what: &str| match url.contains("://") {
            true => Endpoint::parse(&url, what),
            false => {
                Endpoint::parse(&format!("{}://{url}", scheme.as_deref().unwrap_or("https")), what)
            }
        };

        let url = filled(&self.endpoint).or_else(|| env("OSC_ENDPOINT_OKS"));
        let url = url.or(profile.endpoint().filter(|_| is_at_home));
        let url = url.unwrap_or_else(|| format!("https://api.{region}.oks.outscale.com/api/v2"));
        let endpoint = parse(url, "the OKS endpoint")?;
        let host = endpoint.url().host_str().and_then(|host| host.strip_prefix("api."));
        let named_region = host.and_then(|host| host.strip_suffix(".oks.outscale.com"));

        let main = env("OSC_ENDPOINT_API").or(profile.text("endpoints.api").filter(|_| is_at_home));
        let main = main.or(named_region.map(|it| format!("https://api.{it}.outscale.com/api/v1")));
        // The main API is asked only for the account's ID, so a bad endpoint for it is no error.
        let main_endpoint = main.and_then(|url| parse(url, "the API's endpoint").ok());
        let region = named_region.map_or(region, str::to_owned);
        Ok(Location { region, endpoint, main_endpoint })
    }
}

fn no_credentials() -> Error {
    Error::new("no Outscale credentials were found").with_hint(
        "Set `accessKeyId` and `secretKeyId` in `flotilla:outscale`, or OSC_ACCESS_KEY and \
         OSC_SECRET_KEY, or put a profile called `default` in ~/.osc/config.json.",
    )
}

fn filled(text: &Option<String>) -> Option<String> {
    given(text.as_deref()).map(str::to_owned)
}
