//! The simulated platforms. They share no code with the provider.

mod azure;
mod gke;
mod json;
mod kubernetes;
mod outscale;
mod qovery;

use crate::host::Host;
use crate::platform::Result;

pub async fn start(host: &mut Host, real_controllers: bool) -> Result<()> {
    // The clouds hand out the Kubernetes API server, which therefore starts first.
    host.start("kubernetes", async |host| kubernetes::start(host, real_controllers).await).await?;
    host.start("qovery", qovery::start).await?;
    host.start("azure", azure::start).await?;
    host.start("gke", gke::start).await?;
    host.start("outscale", outscale::start).await?;
    Ok(())
}

fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// Whether `text` is lower-case letters, digits and inner hyphens, and no longer than `longest`.
fn is_label(text: &str, longest: usize) -> bool {
    (1..=longest).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && !text.starts_with('-')
        && !text.ends_with('-')
}
