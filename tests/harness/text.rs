//! Text as Windows saves it.

/// With a byte-order mark and CRLF.
pub fn as_notepad(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

/// The same in UTF-16, as PowerShell's `>` writes it.
pub fn as_powershell(text: &str) -> Vec<u8> {
    as_notepad(text).encode_utf16().flat_map(u16::to_le_bytes).collect()
}
