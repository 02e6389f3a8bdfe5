//! Reads a key or token, however an editor or a shell saved it.

use std::io;
use std::path::Path;

/// The text of a file, as [`tidy_credential`] leaves it.
pub fn read_credential(path: impl AsRef<Path>) -> io::Result<String> {
    let bytes = std::fs::read(path)?;
    let text = match bytes.strip_prefix(b"\xff\xfe") {
        // What `>` writes in Windows PowerShell.
        Some(utf16) => {
            let units = utf16.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair));
            char::decode_utf16(units).map(Result::ok).collect()
        }
        None => String::from_utf8(bytes).ok(),
    };
    let text = text.ok_or_else(|| io::Error::other("it is neither UTF-8 nor UTF-16 text"))?;
    Ok(tidy_credential(&text).to_owned())
}

/// `text` without a byte-order mark or outer white space.
pub fn tidy_credential(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}
