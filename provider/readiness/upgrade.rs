//! The question that the checks answer.

use super::version::Version;
use crate::kubernetes::Client;
use crate::operation::Operation;

/// The upgrade to judge.
pub struct Upgrade {
    /// The new version. It is `None` if nodes are only replaced, and then only the drain and
    /// restart checks apply.
    pub target: Option<Version>,
    pub scope: Scope,
}

pub enum Scope {
    /// The control plane and every node.
    Cluster,
    /// A managed control plane, whose platform checks the step itself. This is the first version
    /// that it goes to.
    Managed(Version),
    /// The nodes that a label selector takes. `earlier` are the same run's other such upgrades.
    Nodes { selector: String, earlier: Vec<(Version, String)> },
}

impl Upgrade {
    pub const NODES_ONLY: Self = Self { target: None, scope: Scope::Cluster };

    /// A platform's upgrade to `target`, one minor version at a time from `running`.
    pub fn managed(running: Version, target: Version) -> Self {
        let next = Version::of_minor(target.minor.min(running.minor.saturating_add(1)));
        Self { target: Some(target), scope: Scope::Managed(next) }
    }

    /// A platform's upgrade that goes straight to `target`, even past other minor versions.
    pub fn direct(target: Version) -> Self {
        Self { target: Some(target), scope: Scope::Managed(Version::of_minor(target.minor)) }
    }
}

/// What every check starts from.
pub struct Cluster<'a> {
    pub op: &'a Operation,
    pub client: &'a Client,
    pub running: Version,
}
