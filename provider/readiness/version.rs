//! Kubernetes versions, however a vendor spells them.

use std::fmt;

use crate::resource::rule;

/// The distributions whose suffix proves that a version is Kubernetes's.
const DISTRIBUTIONS: [&str; 3] = ["k3s", "rke2", "k0s"];
/// No upgrade, even a mistaken one, moves Kubernetes by more minor versions than this.
const FARTHEST_STEP: u32 = 10;

/// `1.34`, `1.34.6-gke.200` or `v1.34.1+k3s1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub minor: u32,
    /// `None` stands for any patch release.
    pub patch: Option<u32>,
    names_a_distribution: bool,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches('v');
        let (numbers, suffix) = text.split_once(['-', '+']).unwrap_or((text, ""));
        let (minor, patch) = match numbers.split('.').collect::<Vec<_>>()[..] {
            ["1", minor] => (minor.parse().ok()?, None),
            ["1", minor, patch] => (minor.parse().ok()?, Some(patch.parse().ok()?)),
            _ => return None,
        };
        let names_a_distribution = DISTRIBUTIONS.iter().any(|name| suffix.contains(name));
        Some(Self { minor, patch, names_a_distribution })
    }

    pub fn of_minor(minor: u32) -> Self {
        Self { minor, patch: None, names_a_distribution: false }
    }

    /// Whether both can mean the same release.
    pub fn matches(self, other: Self) -> bool {
        self.minor == other.minor && self.patch.zip(other.patch).is_none_or(|(a, b)| a == b)
    }

    pub fn is_below(self, other: Self) -> bool {
        !self.matches(other) && self < other
    }

    /// Whether going there from `running` passes over a minor version.
    pub fn skips_from(self, running: Self) -> bool {
        self.minor.saturating_sub(running.minor) > 1
    }

    /// Whether it is a version of Kubernetes at all, unlike Talos's `v1.7.0`.
    pub fn may_follow(self, running: Self) -> bool {
        self.names_a_distribution || self.minor.abs_diff(running.minor) <= FARTHEST_STEP
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

/// For the flag `CheckedBy`.
pub fn is_version(text: &str) -> Result<(), String> {
    rule(Version::parse(text).is_some(), "must be a Kubernetes version such as \"1.35\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        Version::parse(text).unwrap()
    }

    #[test]
    fn every_vendors_spelling_is_read() {
        for text in ["1.34.6", " v1.34.6+k3s1\n", "1.34.6-gke.200", "v1.34.6-eks-4f4795d"] {
            assert_eq!(version(text).to_string(), "1.34.6");
        }
        for text in ["", "v1", "2.1", "1.x", "1.34.", "1.34.1.2", "latest", "1.99999999999"] {
            assert_eq!(Version::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_version_without_a_patch_stands_for_any() {
        assert!(!version("1.34").is_below(version("1.34.6")));
        assert!(version("1.34.1").is_below(version("1.34.6")));
        assert!(version("1.9").is_below(version("1.10")));
    }

    #[test]
    fn an_operating_systems_version_is_not_taken_for_a_downgrade() {
        let running = version("1.34.3");
        assert!(!version("v1.7.0").may_follow(running));
        assert!(version("v1.29.0").may_follow(running));
        assert!(version("v1.20.4+k3s1").may_follow(running));
    }
}
