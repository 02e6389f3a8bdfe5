//! GKE versions, which sort by their four numbers and not as text.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    major: u32,
    pub minor: u32,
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

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}.{}-gke.{}", self.major, self.minor, self.patch, self.build)
    }
}
