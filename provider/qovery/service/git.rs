//! The Git repositories that services are built from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use url::Url;

use crate::json::{at, convert, put, text};
use crate::operation::{During, Error, Result};
use crate::qovery::client::{Qovery, only};
use crate::resource::Flag::*;
use crate::resource::{Context, Findings, flags};

const PROVIDERS: [(&str, &str); 3] =
    [("github.com", "GITHUB"), ("gitlab.com", "GITLAB"), ("bitbucket.org", "BITBUCKET")];
const NEEDS_A_TOKEN: &str = "is required for a repository outside github.com, gitlab.com and \
                             bitbucket.org: the token tells Qovery what kind of server it is";

/// A folder in a Git repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitRepository {
    #[serde(flatten)]
    pub branch: GitBranch,
    /// The folder, from the top of the repository.
    #[schemars(extend("default" = "/"))]
    pub root_path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitBranch {
    /// The repository's address, such as `https://github.com/example/shop.git`.
    #[schemars(transform = flags([ComparedBy(repository), CheckedBy(is_address)]))]
    url: String,
    /// The branch. Unset, a new service gets the repository's main branch.
    #[schemars(transform = ServerFilled)]
    branch: Option<String>,
    /// The ID of the `GitToken` that gives access to the repository.
    git_token_id: Option<String>,
}

/// Qovery may answer with another spelling of the address.
fn repository(url: &str) -> String {
    url.trim_end_matches('/').trim_end_matches(".git").to_owned()
}

/// Takes `git@host:path` too.
fn host(url: &str) -> Option<String> {
    let scp_host = || Some(url.split_once('@')?.1.split_once(':')?.0.to_owned());
    let host = Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned));
    host.or_else(scp_host).map(|host| host.to_lowercase())
}

fn is_address(url: &str) -> Result<(), String> {
    let reason = "must be a repository's address, such as https://github.com/example/shop.git";
    host(url).map(drop).ok_or_else(|| reason.to_owned())
}

fn provider_of(url: &str) -> Option<&'static str> {
    let host = host(url)?;
    let known = PROVIDERS.iter().find(|(known, _)| host.trim_start_matches("www.") == *known);
    known.map(|(_, provider)| *provider)
}

impl GitBranch {
    /// For a repository whose provider Qovery must be told.
    pub fn check(&self, path: &str, findings: &mut Findings) {
        if provider_of(&self.url).is_none() && self.git_token_id.is_none() {
            let url = format!("{path}.url");
            findings.fail(&format!("{path}.gitTokenId"), NEEDS_A_TOKEN).given(&[&url]);
        }
    }
}

/// Drops what only answers have, such as the deployed commit, from the repository at `path`.
pub fn to_request(body: &mut Json, path: &str) {
    convert(body, path, path, |git| only(&git, &["url", "branch", "root_path", "git_token_id"]));
}

/// Qovery cannot build without a Dockerfile's path, and leaves the usual one to its clients.
pub fn name_dockerfile(build: &mut Json) {
    let is_unset = |field| text(&build[field]).is_empty();
    if build.is_object() && is_unset("dockerfile_path") && is_unset("dockerfile_raw") {
        put(build, "dockerfile_path", "Dockerfile".into());
    }
}

/// Adds the `provider` that Qovery wants for the repository at `path`, and that no input holds.
pub async fn add_provider(
    cx: &Context,
    body: &mut Json,
    path: &str,
    live: &Json,
    environment_id: &str,
) -> Result<()> {
    let (git, live) = (at(body, path), at(live, path));
    if git.is_null() {
        return Ok(());
    }
    let url = text(&git["url"]);
    let provider = match provider_of(url) {
        Some(provider) => provider.into(),
        None if host(url) == host(text(&live["url"])) => live["provider"].clone(),
        None => token_type(cx, environment_id, text(&git["git_token_id"]))
            .await
            .during("finding out what kind of Git server holds the repository")?,
    };
    put(body, &format!("{path}.provider"), provider);
    Ok(())
}

async fn token_type(cx: &Context, environment_id: &str, token_id: &str) -> Result<Json> {
    if token_id.is_empty() {
        return Err(Error::new(format!("`gitTokenId` {NEEDS_A_TOKEN}")));
    }
    let qovery = cx.platform::<Qovery>()?;
    let environment = qovery.get(&["environment", environment_id]).fetch(cx).await?;
    let path = ["organization", text(&environment["organization"]["id"]), "gitToken", token_id];
    Ok(qovery.get(&path).fetch(cx).await?["type"].clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_provider_follows_from_the_host_alone() {
        assert_eq!(provider_of("https://GitHub.com/a/b.git"), Some("GITHUB"));
        assert_eq!(provider_of("git@gitlab.com:a/b.git"), Some("GITLAB"));
        assert_eq!(provider_of("https://me@bitbucket.org/a/b"), Some("BITBUCKET"));
        assert_eq!(provider_of("https://git.example.com/github.com/b"), None);
        assert_eq!(provider_of("https://github.com.example.com/a/b"), None);
    }
}
