//! The schema's descriptions: a doc comment, followed by what the declaration implies.

use std::fmt::Write;

use heck::ToLowerCamelCase;

use super::types::Role;
use crate::resource::lifecycle::ResourceType;
use crate::resource::shape::{Bounds, Field, ValueType, flag_value, has};
use crate::resource::value::Value;

/// A bound this large only restates the Rust type.
const LARGEST_TOLD: f64 = i32::MAX as f64;

pub fn resource(token: &str, resource: &ResourceType) -> String {
    let description = &resource.description;
    let name = description.name.to_lower_camel_case();
    let mut text = unwrapped(resource.inputs().doc());
    text += "\n\n{{% examples %}}\n## Example Usage\n{{% example %}}\n### Basic\n\n```yaml\n";
    let _ = write!(text, "resources:\n  {name}:\n    type: {token}\n    properties:\n");
    let lines = description.example.lines().filter(|line| !line.trim().is_empty());
    let margin = lines.clone().map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
    for line in lines {
        let _ = writeln!(text, "      {}", &line[margin..]);
    }
    text += "```\n{{% /example %}}\n{{% /examples %}}";
    if description.id_forms.is_empty() {
        return text;
    }
    text += "\n\n## Import\n\n```sh\n";
    for form in description.id_forms {
        let _ = writeln!(text, "pulumi import {token} {name} {form}");
    }
    text + "```"
}

pub fn property(field: &Field, role: Role) -> String {
    let mut sentences = vec![unwrapped(&field.doc)];
    if matches!(role, Role::Input | Role::Setting) && !has!(field.shape, Output) {
        sentences.extend(implied(field));
    }
    sentences.join(" ")
}

fn implied(Field { shape, default, .. }: &Field) -> impl Iterator<Item = String> {
    let range = match shape.kind {
        ValueType::Integer(bounds) | ValueType::Number(bounds) => range(bounds),
        _ => None,
    };
    let default = default.as_ref().filter(|_| !has!(shape, DefaultedBy(_)));
    let default = default.filter(|default| default.text() != Some("")).map(|default| {
        let spelt = Value::text(default).map_or_else(|| default.to_json().to_string(), Into::into);
        format!("Defaults to `{spelt}`.")
    });
    let environment =
        flag_value!(shape, Env).map(|names| format!("Also read from `{}`.", names.join("` or `")));
    let by_flag = [
        (has!(shape, AutoNamed(_)), "Generated from the resource's name when unset."),
        (has!(shape, ServerFilled), "Removing it keeps the current value."),
        (has!(shape, NeededToCreate), "Required to create the resource."),
        (has!(shape, WriteOnly), "The API never returns it, so an import leaves it unset."),
        (has!(shape, Replaces), "Changing it replaces the resource."),
    ];
    let by_flag = by_flag.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into());
    [range, default, environment].into_iter().flatten().chain(by_flag)
}

fn range(Bounds { min, max }: Bounds) -> Option<String> {
    let told = |bound: &f64| bound.abs() < LARGEST_TOLD;
    match (min.filter(told), max.filter(told)) {
        (Some(min), Some(max)) => Some(format!("From {min} to {max}.")),
        (Some(min), None) if min != 0.0 => Some(format!("At least {min}.")),
        (None, Some(max)) => Some(format!("At most {max}.")),
        _ => None,
    }
}

/// A doc comment without the line breaks that only keep the source narrow.
pub fn unwrapped(doc: &str) -> String {
    let paragraphs = doc.split("\n\n").map(|paragraph| {
        let is_prose = !paragraph.starts_with(['-', '|']) && !paragraph.contains("```");
        if is_prose { paragraph.replace('\n', " ") } else { paragraph.to_owned() }
    });
    paragraphs.collect::<Vec<_>>().join("\n\n")
}
