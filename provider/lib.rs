//! Flotilla, a native Pulumi provider. `docs/architecture.md` is the map.

mod azure;
mod clusters;
pub mod diagnostics;
pub mod estate;
mod gke;
mod json;
mod kubernetes;
mod machine;
mod manifest;
pub mod net;
pub mod operation;
mod outscale;
mod qovery;
mod readiness;
pub mod resource;
pub mod rpc;
pub mod terraform;
mod upgrade;

/// Every platform's resources and functions.
pub fn package() -> resource::Package {
    let mut package = resource::Package::default();
    azure::register(&mut package);
    gke::register(&mut package);
    outscale::register(&mut package);
    qovery::register(&mut package);
    // These two modules share one platform.
    package.platform::<clusters::Clusters>();
    manifest::register(&mut package);
    upgrade::register(&mut package);
    package
}
