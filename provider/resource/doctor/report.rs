//! What `doctor` has found. It is made of our own words, paths and types, and never of a vendor's
//! text, so that it holds no value and no name.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use regex::Regex;

use crate::net::read_only::is_withheld;
use crate::operation::{Error, ErrorKind};
use crate::resource::package::{NAME, VERSION};

pub struct Report {
    pub(super) module: String,
    pub(super) types: BTreeMap<&'static str, Section>,
}

/// What is known of one resource type.
#[derive(Default)]
pub(super) struct Section {
    /// `None` if no list was asked for, or none was given.
    pub listed: Option<usize>,
    pub read: usize,
    pub problems: BTreeSet<String>,
    /// What was left unchecked.
    pub notes: BTreeSet<String>,
}

impl Report {
    pub fn has_read_nothing(&self) -> bool {
        self.types.values().all(|section| section.read == 0)
    }

    pub fn problems(&self) -> usize {
        self.types.values().map(|section| section.problems.len()).sum()
    }
}

impl Section {
    /// `doing` is "listing" or "reading".
    pub fn add_failure(&mut self, doing: &str, error: &Error) {
        tracing::info!("{doing}: {error}");
        if is_withheld(error) {
            self.notes.insert(format!("{doing} it would have a certificate issued"));
            return;
        }
        let detail = detail(error.message()).map(|it| format!(" ({it})")).unwrap_or_default();
        self.problems.insert(match (error.status(), error.kind()) {
            (Some(status @ (401 | 403)), _) => {
                format!("missing permission: {doing} is refused with {status}{detail}")
            }
            (Some(status), _) => format!("failed: {doing} is answered with {status}{detail}"),
            (None, ErrorKind::Final) => format!("failed: {doing} ends in an error"),
            (None, _) => format!("failed: {doing} gets no usable answer"),
        });
    }
}

/// The permission that Azure or Google names, or else the part of the route that follows an ID.
fn detail(message: &str) -> Option<String> {
    let patterns = [
        r"action '(Microsoft\.[A-Za-z]+(?:/[A-Za-z]+)+)'",
        r#"[Pp]ermission ['"]([a-z]+(?:\.[A-Za-z]+){2})['"]"#,
        r"to (GET) \S*/[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(/[A-Za-z]+):",
    ];
    let found = patterns.iter().find_map(|it| Regex::new(it).ok()?.captures(message))?;
    Some(Vec::from_iter(found.iter().skip(1).flatten().map(|part| part.as_str())).join(" …"))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{NAME} {VERSION}, module {}", self.module)?;
        for (name, Section { listed, read, problems, notes }) in &self.types {
            match listed {
                Some(listed) => writeln!(f, "{name}: read {read} of {listed}")?,
                None if problems.is_empty() && notes.is_empty() => {
                    writeln!(f, "{name}: not checked, as nothing was read that could hold one")?;
                }
                None => writeln!(f, "{name}: not listed")?,
            }
            problems.iter().try_for_each(|problem| writeln!(f, "  {problem}"))?;
            notes.iter().try_for_each(|note| writeln!(f, "  not checked: {note}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_gives_up_its_permission_or_route_and_no_name() {
        let id = "5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60";
        for (message, expected) in [
            (
                "'bob' may not perform action 'Microsoft.ContainerService/fleets/read' over 'shop'",
                Some("Microsoft.ContainerService/fleets/read"),
            ),
            (
                "Permission 'gkemulticloud.azureClusters.list' denied on 'projects/shop'",
                Some("gkemulticloud.azureClusters.list"),
            ),
            (&format!("answered 403 to GET /database/{id}/status: no"), Some("GET …/status")),
            (&format!("answered 403 to GET /subscriptions/{id}/resourceGroups/shop: no"), None),
        ] {
            assert_eq!(detail(message).as_deref(), expected);
        }
    }
}
