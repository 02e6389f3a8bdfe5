//! The IDs of a fleet and of what it holds. An ID is also the object's path in the API.

use std::fmt;

const NAMESPACE: &str = "Microsoft.ContainerService";

/// A collection inside a fleet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    Members,
    UpdateStrategies,
    UpdateRuns,
    AutoUpgradeProfiles,
    Gates,
}

impl Collection {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Members => "members",
            Self::UpdateStrategies => "updateStrategies",
            Self::UpdateRuns => "updateRuns",
            Self::AutoUpgradeProfiles => "autoUpgradeProfiles",
            Self::Gates => "gates",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArmId {
    pub subscription: String,
    pub resource_group: String,
    pub fleet: String,
    pub child: Option<(Collection, String)>,
}

impl ArmId {
    /// The ID of a fleet, or of an item in its `collection`. Azure ignores the case of fixed parts.
    pub fn parse(text: &str, collection: Option<Collection>) -> Option<Self> {
        let parts: Vec<_> = text.trim().strip_prefix('/')?.split('/').collect();
        let part =
            |at: usize| parts.get(at).filter(|part| is_segment(part)).map(|&part| part.to_owned());
        let child = match collection {
            Some(collection) => Some((collection, part(9)?)),
            None => None,
        };
        let id = Self { subscription: part(1)?, resource_group: part(3)?, fleet: part(7)?, child };
        id.to_string().eq_ignore_ascii_case(text.trim()).then_some(id)
    }

    pub fn child(&self, collection: Collection, name: &str) -> Self {
        Self { child: Some((collection, name.to_owned())), ..self.clone() }
    }

    pub fn fleet_id(&self) -> String {
        Self { child: None, ..self.clone() }.to_string()
    }

    pub fn name(&self) -> &str {
        self.child.as_ref().map_or(&self.fleet, |(_, name)| name)
    }

    /// The path that lists a collection of this ID's fleet.
    pub fn path_of(&self, collection: Collection) -> Vec<&str> {
        [self.fleet_segments(), vec![collection.as_str()]].concat()
    }

    fn fleet_segments(&self) -> Vec<&str> {
        [fleets_path(&self.subscription, Some(&self.resource_group)), vec![&self.fleet]].concat()
    }

    pub fn segments(&self) -> Vec<&str> {
        let mut segments = self.fleet_segments();
        segments
            .extend(self.child.iter().flat_map(|(collection, name)| [collection.as_str(), name]));
        segments
    }
}

impl fmt::Display for ArmId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}", self.segments().join("/"))
    }
}

/// The path that lists the fleets of a resource group, or of a whole subscription.
pub fn fleets_path<'a>(subscription: &'a str, resource_group: Option<&'a str>) -> Vec<&'a str> {
    let mut path = vec!["subscriptions", subscription];
    path.extend(resource_group.into_iter().flat_map(|group| ["resourceGroups", group]));
    path.extend(["providers", NAMESPACE, "fleets"]);
    path
}

fn is_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..")
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLEET: &str =
        "/subscriptions/s/resourceGroups/Rg/providers/Microsoft.ContainerService/fleets/f";

    #[test]
    fn fixed_parts_are_read_in_any_case_and_written_in_one() {
        let typed = FLEET.replace("resourceGroups", "resourcegroups") + "/UPDATERUNS/r\n";
        let id = ArmId::parse(&typed, Some(Collection::UpdateRuns)).unwrap();
        assert_eq!(id.to_string(), format!("{FLEET}/updateRuns/r"));
        assert_eq!((id.fleet_id().as_str(), id.name()), (FLEET, "r"));
    }

    #[test]
    fn an_id_of_anything_else_is_refused() {
        let member = format!("{FLEET}/members/m");
        assert_eq!(ArmId::parse(&member, None), None);
        assert_eq!(ArmId::parse(&member, Some(Collection::UpdateRuns)), None);
        assert_eq!(ArmId::parse(FLEET, Some(Collection::Members)), None);
        for text in
            ["", "f", &FLEET.replace("fleets", "managedClusters"), &FLEET.replace("Rg", "..")]
        {
            assert_eq!(ArmId::parse(text, None), None, "{text}");
        }
    }
}
