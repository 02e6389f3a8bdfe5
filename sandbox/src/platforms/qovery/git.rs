//! Git tokens, and the repositories that services are built from.

use serde_json::{Value, json};

use super::form::{accept, choice, description, filled, text};
use super::releases::FIRST_COMMIT;
use super::reply::{Result, require};
use super::store::Kind;
use super::world::Draft;
use crate::platforms::json::Fields;

const GIT_PROVIDERS: &str = "GITHUB GITLAB BITBUCKET";

pub fn git_token(draft: &Draft) -> Result<Value> {
    let api = match draft.body.text("type") {
        "GITLAB" => "https://gitlab.com/api/v4",
        "BITBUCKET" => "https://api.bitbucket.org",
        _ => "https://api.github.com",
    };
    let kind = choice("type", GIT_PROVIDERS).required();
    let fields = accept(
        draft.body,
        [
            filled("name"),
            description(),
            kind,
            filled("token"),
            text("workspace"),
            text("git_api_url").or(api),
        ],
    )?;
    require(
        fields["type"] != "BITBUCKET" || fields.has("workspace"),
        "workspace is required for Bitbucket",
    )?;
    Ok(fields.with(json!({"associated_services_count": 0})))
}

/// Whether a request for a git repository must say who hosts it.
#[derive(PartialEq)]
pub enum GitProvider {
    Stated,
    Derived,
}

/// A service's git repository, as it is shown.
pub fn git_repository(draft: &Draft, request: &Value, provider: GitProvider) -> Result<Value> {
    let options = &draft.world.options;
    let branch = options.default_branch.as_deref().unwrap_or("main");
    let host =
        GIT_PROVIDERS.split(' ').find(|host| request.text("url").contains(&host.to_lowercase()));
    let stated = choice("provider", GIT_PROVIDERS);
    let provider = if provider == GitProvider::Stated {
        stated.required()
    } else {
        stated.or(host.unwrap_or("GITHUB"))
    };
    let fields = accept(
        request,
        [
            filled("url"),
            text("branch").or(branch),
            text("root_path").or("/"),
            text("git_token_id"),
            provider,
        ],
    )?;
    let token = fields
        .has("git_token_id")
        .then(|| draft.referenced(Kind::GitToken, fields.text("git_token_id")));
    let url = fields.text("url").trim_end_matches('/').trim_end_matches(".git");
    let mut segments = url.rsplit(['/', ':']);
    let (name, owner) = (segments.next().unwrap_or_default(), segments.next().unwrap_or_default());
    let filled_in = json!({
        "name": format!("{owner}/{name}"), "owner": owner, "has_access": true,
        "url": options.rewrite_git_urls.then(|| format!("{url}.git")),
        "git_token_name": token.transpose()?.map(|token| token.name()),
        "deployed_commit_id": FIRST_COMMIT,
    });
    Ok(fields.with(filled_in))
}
