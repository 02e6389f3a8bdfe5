//! The simulated platforms. They share no code with the provider.

mod azure;
mod gke;
mod kubernetes;
mod outscale;
mod qovery;

use crate::host::Host;
use crate::platform::Result;

pub async fn start(host: &mut Host) -> Result<()> {
    host.start("qovery", qovery::start).await?;
    host.start("azure", azure::start).await?;
    host.start("gke", gke::start).await?;
    // OKS hands out the Kubernetes API server, which therefore starts first.
    host.start("kubernetes", kubernetes::start).await?;
    host.start("outscale", outscale::start).await?;
    Ok(())
}
