//! GKE versions, which sort by their four numbers and not as text.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    major: u32,
    minor: u32,
    patch: u32,
    build: u32,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let (release, build) = text.split_once("-gke.")?;
        let numbers = release.split('.').chain([build]).map(|number| number.parse().ok());
        let [major, minor, patch, build] = numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(Self { major, minor, patch, build })
    }
}

pub fn is_version(text: &str) -> Result<(), String> {
    let advice = "must be a whole version such as 1.34.6-gke.200: `getAzureVersions` lists them";
    Version::parse(text).map(drop).ok_or_else(|| advice.to_owned())
}

/// The first minor version, such as `1.34`, that an upgrade would jump over.
pub fn skipped_minor(from: &str, to: &str) -> Option<String> {
    let (from, to) = (Version::parse(from)?, Version::parse(to)?);
    let skips = from.major == to.major && to.minor.saturating_sub(from.minor) > 1;
    skips.then(|| format!("{}.{}", from.major, from.minor + 1))
}
