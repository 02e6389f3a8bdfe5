//! Reads what a sign-in needs from settings, variables and files.

use crate::machine::{in_home, read_text, tidy};
use crate::operation::{Error, Result};

pub fn required(value: Option<String>, name: &str) -> Result<String> {
    let value = value.map(|value| value.trim().to_owned());
    value.ok_or_else(|| Error::new(format!("{name} must be set")))
}

pub fn given_or_read(value: &Option<String>, path: &Option<String>) -> Result<Option<String>> {
    match (value, path) {
        (Some(value), _) => Ok(Some(tidy(value).to_owned())),
        (None, path) => path.as_deref().map(read_credential).transpose(),
    }
}

pub fn read_file(path: &str) -> Result<Vec<u8>> {
    std::fs::read(in_home(path)).map_err(|error| unreadable(path, &error))
}

pub fn read_credential(path: &str) -> Result<String> {
    match read_text(in_home(path)).map_err(|error| unreadable(path, &error))?.trim() {
        "" => Err(Error::new(format!("{path} is empty"))),
        text => Ok(text.to_owned()),
    }
}

fn unreadable(path: &str, cause: &std::io::Error) -> Error {
    Error::new(format!("{path} cannot be read: {cause}"))
}
