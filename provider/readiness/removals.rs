//! The table of the API versions that each Kubernetes release stops serving.

use std::sync::LazyLock;

use super::version::Version;
use crate::kubernetes::group_of;

const TABLE: &str = include_str!("removed-apis.tsv");

/// One kind in one API version. The numbers are minor versions of Kubernetes.
#[derive(PartialEq, Eq)]
pub struct Removal {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub introduced: u32,
    pub deprecated: u32,
    pub removed: u32,
    successor: Option<&'static str>,
}

pub static REMOVALS: LazyLock<Vec<Removal>> = LazyLock::new(|| rows().filter_map(parse).collect());

fn rows() -> impl Iterator<Item = Vec<&'static str>> {
    TABLE.lines().map(|line| line.split('\t').collect())
}

fn parse(row: Vec<&'static str>) -> Option<Removal> {
    let [api_version, kind, introduced, deprecated, removed, successor] = row[..] else {
        return None;
    };
    Some(Removal {
        api_version,
        kind,
        introduced: introduced.parse().ok()?,
        deprecated: deprecated.parse().ok()?,
        removed: removed.parse().ok()?,
        successor: Some(successor).filter(|successor| *successor != "-"),
    })
}

/// The last release that the table knows.
pub fn newest() -> Version {
    let minor = rows().find(|row| row[0] == "newest").and_then(|row| row.get(1)?.parse().ok());
    Version::of_minor(minor.unwrap_or_default())
}

pub fn find(api_version: &str, kind: &str) -> Option<&'static Removal> {
    REMOVALS.iter().find(|each| each.api_version == api_version && each.kind == kind)
}

impl Removal {
    /// The groups that can serve the same objects.
    pub fn groups(&self) -> [&'static str; 2] {
        [self.successor.unwrap_or(self.api_version), self.api_version].map(group_of)
    }

    /// No built-in kind that has been removed has an irregular plural.
    pub fn plural(&self) -> String {
        let kind = self.kind.to_lowercase();
        match kind.strip_suffix('y') {
            Some(stem) => format!("{stem}ies"),
            None if kind.ends_with('s') => format!("{kind}es"),
            None => format!("{kind}s"),
        }
    }

    /// The version to move to, if the table names one that `target` serves.
    pub fn successor_in(&self, target: Version) -> Option<&'static str> {
        let line = std::iter::successors(Some(self), |it| find(it.successor?, it.kind));
        let mut successors = line.take(REMOVALS.len()).filter_map(|it| it.successor);
        successors.find(|it| find(it, self.kind).is_none_or(|next| next.removed > target.minor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read() {
        assert_eq!(REMOVALS.len(), rows().filter(|row| row[0].contains("/v")).count());
        assert!(newest().minor >= 35);
        let removed = |api_version, kind| find(api_version, kind).unwrap().removed;
        assert_eq!(removed("batch/v1beta1", "CronJob"), 25);
        assert_eq!(removed("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition"), 22);
    }

    #[test]
    fn a_successor_that_is_removed_too_is_passed_over() {
        let flows = find("flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema").unwrap();
        let successor = |minor| flows.successor_in(Version::of_minor(minor));
        assert_eq!(successor(26), Some("flowcontrol.apiserver.k8s.io/v1beta3"));
        assert_eq!(successor(32), Some("flowcontrol.apiserver.k8s.io/v1"));
    }
}
