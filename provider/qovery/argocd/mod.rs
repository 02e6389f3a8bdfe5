//! Qovery's view of an Argo CD that runs on one of its clusters.

mod credentials;
mod mapping;

pub use credentials::ArgocdCredentials;
pub use mapping::ArgocdDestinationClusterMapping;

use crate::operation::Error;

/// Both calls that create would also overwrite, without a word.
fn exists_already(what: &str, id: &str) -> Error {
    Error::new(format!("{what} already"))
        .with_hint(format!("To manage what is there, run `pulumi import` with the ID `{id}`."))
}
