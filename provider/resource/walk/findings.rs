//! What Check has to say about a resource's inputs.

use crate::resource::path::Path;
use crate::resource::shape::Shape;
use crate::resource::value::Value;

/// Collects failures and warnings, so that the user gets them all at once.
///
/// A finding is dropped if it depends on an unknown input. A rule sees an invalid input as empty,
/// zero or false, so name the other inputs that it looked at with [`Finding::given`].
pub struct Findings {
    shape: &'static Shape,
    inputs: Value,
    doubtful: Vec<Path>,
    found: Vec<Finding>,
}

pub struct Finding {
    pub(in crate::resource) path: Path,
    pub(in crate::resource) reason: String,
    pub(in crate::resource) is_failure: bool,
    depends_on: Vec<String>,
}

impl Finding {
    pub(in crate::resource) fn new(path: Path, reason: String, is_failure: bool) -> Self {
        Self { path, reason, is_failure, depends_on: Vec::new() }
    }

    /// The other inputs that the rule looked at. `ports[*].name` means that field of every item.
    pub fn given(&mut self, paths: &[&str]) {
        self.depends_on.extend(paths.iter().map(|path| (*path).to_owned()));
    }

    pub(in crate::resource) fn says_the_same(&self, other: &Self) -> bool {
        (&self.path, &self.reason, self.is_failure)
            == (&other.path, &other.reason, other.is_failure)
    }
}

impl Findings {
    /// `doubtful` is where `inputs` are unknown or have failed already.
    pub(in crate::resource) fn new(
        shape: &'static Shape,
        inputs: &Value,
        doubtful: &[Path],
    ) -> Self {
        Self { shape, inputs: inputs.clone(), doubtful: doubtful.to_vec(), found: Vec::new() }
    }

    /// Refuses the input at `path`. `reason` follows the path, as in "must be positive".
    pub fn fail(&mut self, path: &str, reason: impl Into<String>) -> &mut Finding {
        self.found.push_mut(Finding::new(self.shape.path(path), reason.into(), true))
    }

    pub fn warn(&mut self, path: &str, reason: impl Into<String>) -> &mut Finding {
        self.found.push_mut(Finding::new(self.shape.path(path), reason.into(), false))
    }

    pub fn at_most_one(&mut self, paths: &[&str]) {
        if let [first, second, ..] = self.set_among(paths)[..] {
            self.fail(second, format!("cannot be set together with `{first}`")).given(&[first]);
        }
    }

    pub fn exactly_one(&mut self, paths: &[&str]) {
        self.at_most_one(paths);
        if let (true, [first, others @ ..]) = (self.set_among(paths).is_empty(), paths) {
            let reason = format!("is required unless `{}` is set", others.join("` or `"));
            self.fail(first, reason).given(others);
        }
    }

    fn set_among<'a>(&self, paths: &[&'a str]) -> Vec<&'a str> {
        let is_set = |path: &&str| {
            self.shape.path(path).find(&self.inputs).is_some_and(|value| value.text() != Some(""))
        };
        paths.iter().copied().filter(is_set).collect()
    }

    pub(in crate::resource) fn into_certain(mut self) -> Vec<Finding> {
        self.found.retain(|finding| {
            let others = finding.depends_on.iter().map(|path| self.shape.path(path));
            let touched: Vec<_> = others.chain([finding.path.clone()]).collect();
            !touched.iter().any(|path| self.doubtful.iter().any(|doubt| doubt.overlaps(path)))
        });
        self.found
    }
}
