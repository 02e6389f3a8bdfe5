//! The Pulumi project that the command runs in.

use std::path::PathBuf;

use crate::json::text;
use crate::kubernetes::yaml;
use crate::machine::read_text;
use crate::operation::{Error, Result};

const FILES: [&str; 3] = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"];

pub struct Project {
    pub name: String,
    /// Where a run starts its providers, and so what a relative path in a setting starts from.
    pub program_folder: PathBuf,
}

impl Project {
    /// Looks in the current folder and those above it, as the CLI does.
    pub fn find() -> Result<Self> {
        let here = std::env::current_dir().map_err(|error| Error::from_cause(&error))?;
        let mut places = here.ancestors().flat_map(|folder| FILES.map(|file| (folder, file)));
        let Some((root, file)) = places.find(|(folder, file)| folder.join(file).is_file()) else {
            return Err(Error::new("there is no Pulumi.yaml here")
                .with_hint("Run this in the folder of the project whose run was killed."));
        };
        let unreadable = |why: String| Error::new(why).during(format!("reading {file}"));
        let source = read_text(root.join(file)).map_err(|error| unreadable(error.to_string()))?;
        let documents = yaml::read(&source).map_err(|error| unreadable(error.to_string()))?;
        let project = documents.first().map(|first| first.value.unpack()).unwrap_or_default();
        let main = root.join(text(&project["main"]));
        let program_folder = main.ancestors().find(|path| path.is_dir()).unwrap_or(root).to_owned();
        Ok(Self { name: text(&project["name"]).to_owned(), program_folder })
    }
}
