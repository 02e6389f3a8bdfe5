//! Flotilla, a native Pulumi provider. `docs/architecture.md` is the map.

mod azure;
pub mod diagnostics;
mod gke;
mod json;
mod kubernetes;
mod machine;
pub mod net;
pub mod operation;
mod outscale;
mod qovery;
pub mod resource;
pub mod rpc;
mod upgrade;

/// Every platform's resources and functions.
pub fn package() -> resource::Package {
    let mut package = resource::Package::default();
    azure::register(&mut package);
    gke::register(&mut package);
    outscale::register(&mut package);
    qovery::register(&mut package);
    upgrade::register(&mut package);
    package
}
