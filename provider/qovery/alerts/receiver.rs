use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::is_url;
use crate::operation::Result;
use crate::qovery::client::ObjectType;
use crate::qovery::record::Record;
use crate::resource::Case::Snake;
use crate::resource::Flag::*;
use crate::resource::{Description, Findings, Nothing, choices, flags};

/// A Slack channel or an email address that an `AlertRule` notifies.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AlertReceiver {
    /// How it is reached.
    #[schemars(transform = Replaces)]
    r#type: AlertReceiverType,
    /// What it is for.
    description: Option<String>,
    /// Whether it is also told when an alert ends.
    #[schemars(extend("default" = true))]
    send_resolved: bool,
    /// A label for who answers its alerts.
    owner: Option<String>,
    /// A label for how grave its alerts are.
    severity: Option<String>,
    /// For `SLACK`: the URL of the channel's incoming webhook.
    #[schemars(transform = flags([Secret, WriteOnly, CheckedBy(is_url)]))]
    webhook_url: Option<String>,
    /// For `EMAIL`: the recipient's address.
    to: Option<String>,
    /// For `EMAIL`: the sender's address.
    from: Option<String>,
    /// For `EMAIL`: the SMTP server, as `HOST:PORT`.
    smarthost: Option<String>,
    /// For `EMAIL`: the user name at that server, if it is not `from`.
    #[schemars(transform = ServerFilled)]
    auth_username: Option<String>,
    /// For `EMAIL`: the password at that server.
    #[schemars(transform = flags([Secret, WriteOnly]))]
    auth_password: Option<String>,
    /// For `EMAIL`: whether the connection must use TLS. For a new receiver it must.
    #[schemars(transform = ServerFilled)]
    require_tls: Option<bool>,
}

choices! {
    /// How an alert receiver is reached.
    enum AlertReceiverType {
        Slack = "SLACK",
        Email = "EMAIL",
    }
}

impl Record for AlertReceiver {
    const KIND: &'static ObjectType = &ObjectType::at_top("alert receiver", &["alert-receivers"]);
    type Outputs = Nothing;

    fn describe() -> Description {
        Description::new("qovery", "AlertReceiver").example(
            "organizationId: 5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60\n\
             type: SLACK\n\
             webhookUrl: https://hooks.example.com/alerts",
        )
    }

    /// An update keeps the secrets that it leaves out, so only a new receiver needs them.
    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        use AlertReceiverType::{Email, Slack};
        let is_new = old.is_none();
        for (path, owner, is_set, is_required) in [
            ("webhookUrl", Slack, self.webhook_url.is_some(), is_new),
            ("to", Email, self.to.is_some(), true),
            ("from", Email, self.from.is_some(), true),
            ("smarthost", Email, self.smarthost.is_some(), true),
            ("authUsername", Email, self.auth_username.is_some(), false),
            ("authPassword", Email, self.auth_password.is_some(), is_new),
            ("requireTls", Email, self.require_tls.is_some(), false),
        ] {
            let reason = match owner == self.r#type {
                true if is_required && !is_set => format!("is required for the type {owner}"),
                false if is_set => format!("is only for the type {owner}"),
                _ => continue,
            };
            findings.fail(path, reason).given(&["type"]);
        }
    }

    fn body(&self) -> Result<Json> {
        let mut body = Snake.body(self);
        body["description"] = self.description.as_deref().unwrap_or_default().into();
        if self.r#type == AlertReceiverType::Email {
            body["require_tls"] = self.require_tls.unwrap_or(true).into();
        }
        Ok(body)
    }
}
