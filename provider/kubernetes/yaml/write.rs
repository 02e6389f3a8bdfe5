//! Writes YAML that readers of versions 1.1 and 1.2 understand alike.

use serde_json::Value as Json;

use super::scalar;

/// Block style with sorted keys, and `---` between documents.
pub fn write<'a>(documents: impl IntoIterator<Item = &'a Json>) -> String {
    joined(documents.into_iter().map(|document| {
        let mut yaml = String::new();
        node(&mut yaml, document, 0);
        yaml
    }))
}

/// One text of several that [`write`] has made.
pub fn joined(documents: impl Iterator<Item = String>) -> String {
    documents.reduce(|all, next| all + "---\n" + &next).unwrap_or_default()
}

/// Writes `value` from the current position, with its later lines indented by `indent`.
fn node(yaml: &mut String, value: &Json, indent: usize) {
    let margin = |yaml: &mut String, width| yaml.extend(std::iter::repeat_n(' ', width));
    match value {
        Json::Object(fields) if !fields.is_empty() => {
            for (at, (key, field)) in fields.iter().enumerate() {
                margin(yaml, if at == 0 { 0 } else { indent });
                one_line(yaml, key);
                if is_block(field) {
                    yaml.push_str(":\n");
                    margin(yaml, indent + 2);
                } else {
                    yaml.push_str(": ");
                }
                node(yaml, field, indent + 2);
            }
        }
        Json::Array(items) if !items.is_empty() => {
            for (at, item) in items.iter().enumerate() {
                margin(yaml, if at == 0 { 0 } else { indent });
                yaml.push_str("- ");
                node(yaml, item, indent + 2);
            }
        }
        Json::String(text) if indent > 0 && suits_literal_block(text) => {
            yaml.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
            for line in text.lines() {
                margin(yaml, if line.is_empty() { 0 } else { indent });
                yaml.extend([line, "\n"]);
            }
        }
        Json::String(text) => {
            one_line(yaml, text);
            yaml.push('\n');
        }
        other => yaml.extend([other.to_string().as_str(), "\n"]),
    }
}

fn is_block(value: &Json) -> bool {
    match value {
        Json::Object(fields) => !fields.is_empty(),
        Json::Array(items) => !items.is_empty(),
        _ => false,
    }
}

fn suits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && !text.chars().any(|c| c != '\n' && needs_escape(c))
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn one_line(yaml: &mut String, text: &str) {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=@ ".contains(c))
        && !text.ends_with([':', ' '])
        && !text.contains(": ")
        && scalar::resolve(text).is_some_and(|value| value.is_string());
    if is_plain {
        return yaml.push_str(text);
    }
    yaml.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => yaml.extend(['\\', c]),
            '\n' => yaml.push_str("\\n"),
            _ if needs_escape(c) => yaml.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => yaml.push(c),
        }
    }
    yaml.push('"');
}
