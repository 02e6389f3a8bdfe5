//! Being told of deployments and of alerts.

mod receiver;
mod rule;
mod webhook;

pub use self::receiver::AlertReceiver;
pub use self::rule::AlertRule;
pub use self::webhook::Webhook;

fn is_url(text: &str) -> Result<(), String> {
    let is_web = url::Url::parse(text).is_ok_and(|url| ["http", "https"].contains(&url.scheme()));
    crate::resource::rule(is_web, "must be a URL that starts with https:// or http://")
}
