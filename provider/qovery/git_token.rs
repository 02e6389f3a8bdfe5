use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::client::ObjectType;
use super::record::Record;
use crate::operation::Result;
use crate::resource::Case::Snake;
use crate::resource::Flag::{NeededToCreate, Secret, ServerFilled, Wire, WriteOnly};
use crate::resource::{Description, Findings, Nothing, choices, flags, needed};

/// An access token with which Qovery reads private Git repositories.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitToken {
    /// The service that issued the token.
    r#type: GitTokenType,
    /// The token itself.
    #[schemars(transform = flags([Secret, WriteOnly, NeededToCreate]))]
    token: Option<String>,
    /// A note for the people who use it.
    description: Option<String>,
    /// The workspace that the token is for. Required for Bitbucket.
    #[schemars(transform = Wire("workspace"))]
    bitbucket_workspace: Option<String>,
    /// The address of the Git service's API, for one that you host yourself.
    #[schemars(transform = ServerFilled)]
    git_api_url: Option<String>,
}

choices! {
    /// A service that hosts Git repositories.
    pub open enum GitTokenType {
        /// GitHub.
        Github = "GITHUB",
        /// GitLab.
        Gitlab = "GITLAB",
        /// Bitbucket.
        Bitbucket = "BITBUCKET",
    }
}

impl Record for GitToken {
    const KIND: &'static ObjectType = &ObjectType::in_organization("Git token", &["gitToken"]);
    type Outputs = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "GitToken")
            .alias("qovery:index/gitToken:GitToken")
            .lookup_ignores(&["bitbucketWorkspace", "description", "token"])
            .example(
                "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
                 type: GITHUB\n\
                 token: example-access-token",
            )
    }

    fn check(&self, _: Option<&Self>, findings: &mut Findings) {
        if self.r#type == GitTokenType::Bitbucket && self.bitbucket_workspace.is_none() {
            findings.fail("bitbucketWorkspace", "is required for Bitbucket").given(&["type"]);
        }
    }

    fn body(&self) -> Result<Json> {
        needed(&self.token, "token")?;
        Ok(Snake.body(self))
    }

    /// The address that Qovery filled in for one service must not be carried over to another.
    fn seen(answer: &Json, asked: &Self) -> Result<Self> {
        let mut live: Self = Snake.read(answer)?;
        if live.r#type != asked.r#type && !asked.r#type.as_str().is_empty() {
            live.git_api_url.clone_from(&asked.git_api_url);
        }
        Ok(live)
    }
}
