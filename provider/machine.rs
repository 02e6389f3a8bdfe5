//! What the user's machine holds: variables, and files as editors and shells save them.

use std::io;
use std::path::{Path, PathBuf};

/// An environment variable, unless it is blank.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// `path` with a leading `~` spelt out, as no shell has done that for a setting.
pub fn in_home(path: impl AsRef<Path>) -> PathBuf {
    match (path.as_ref().strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.as_ref().to_owned(),
    }
}

pub fn read_text(path: impl AsRef<Path>) -> io::Result<String> {
    as_text(&std::fs::read(path)?)
        .ok_or_else(|| io::Error::other("it is neither UTF-8 nor UTF-16 text"))
}

/// Also takes the UTF-16 that `>` writes in Windows PowerShell.
pub fn as_text(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed).then(|| without_bom(&text).to_owned())
}

/// For text that a program has read from a file, and passed on with its byte-order mark.
pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// A key or token without what an editor or a shell puts around it.
pub fn tidy(text: &str) -> &str {
    without_bom(text).trim()
}

/// Whether a setting that takes a file's path or its content holds the content: YAML, JSON or PEM.
pub fn is_file_content(setting: &str) -> bool {
    let setting = tidy(setting);
    setting.contains(['\n', '\r']) || setting.starts_with('{') || setting.contains("-----BEGIN")
}

/// A setting, tidied, unless that leaves nothing.
pub fn given(setting: Option<&str>) -> Option<&str> {
    setting.map(tidy).filter(|text| !text.is_empty())
}
