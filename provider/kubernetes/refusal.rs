//! What the API server's refusals mean. Their text echoes the values sent, so those are cut out.

use serde_json::Value as Json;

use super::masking;
use crate::json::{items, text};
use crate::net::kind_of_status;
use crate::operation::{Error, ErrorKind, redact};

const LONGEST_QUOTE: usize = 2000;
/// An unknown field or a wrong type: a mistake in the object, although the status is 500.
const SCHEMA_MISMATCH: &str = "failed to create typed patch object";

/// Turns a refusal into an error. `secret` is the object that was sent, if none of its values may
/// be quoted.
pub(super) fn to_error(call: &str, status: u16, answer: &str, secret: Option<&Json>) -> Error {
    let body = serde_json::from_str::<Json>(answer).ok().filter(|body| body["kind"] == "Status");
    let body = body.unwrap_or_else(|| answer.trim().into());
    let message = body.as_str().unwrap_or_else(|| text(&body["message"]));
    let kind = match status {
        500 if message.starts_with(SCHEMA_MISMATCH) => ErrorKind::Final,
        _ => kind_of_status(status),
    };
    let causes = items(&body["details"]["causes"]);
    let said = match status {
        422 if !causes.is_empty() => causes.iter().map(describe).collect::<Vec<_>>().join("; "),
        _ => message.lines().map(without_received_value).collect::<Vec<_>>().join(" "),
    };
    let said = secret.map_or_else(|| said.clone(), |secret| masking::masked(&said, secret));
    let said = redact::quote(&said, LONGEST_QUOTE);
    let error = Error::new(format!("Kubernetes answered {status} to {call}: {said}"));
    let error = match status {
        401 => error.with_hint("The kubeconfig's credentials are wrong or have expired."),
        404 if body["details"]["kind"] == "namespaces" => error
            .with_hint("Create the namespace first. If this program does, add it to `dependsOn`."),
        _ => error,
    };
    // The API server names what is missing. Its 404 for an unknown route names nothing.
    let is_named = !text(&body["details"]["name"]).is_empty();
    let is_absence = status == 404 && body["reason"] == "NotFound" && is_named;
    error.with_kind(kind).with_answer(status, body).absence_if(is_absence)
}

/// `spec.type: Unsupported value: "x": supported values: …` without the `"x"`.
fn describe(cause: &Json) -> String {
    let (field, message) = (text(&cause["field"]), text(&cause["message"]));
    let Some((label, rest)) = at_value(message) else {
        // A diff of the old and new object can follow the first line.
        return format!("`{field}`: {}", message.lines().next().unwrap_or_default());
    };
    let detail = match after_json(rest) {
        Some(detail) => detail.strip_prefix(": "),
        // Older servers print the value in Go syntax, whose end cannot be found reliably.
        None => rest.rsplit_once(": ").map(|(_, detail)| detail),
    };
    format!("`{field}`: {}", detail.unwrap_or(label.trim_end_matches(": ")))
}

/// Splits a cause's message where it begins to quote a value.
fn at_value(message: &str) -> Option<(&str, &str)> {
    let labels = ["Invalid value: ", "Unsupported value: ", "Duplicate value: "];
    labels.into_iter().find_map(|label| Some((label, message.strip_prefix(label)?)))
}

/// What follows the JSON value that `text` begins with.
fn after_json(text: &str) -> Option<&str> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    values.next()?.ok()?;
    text.get(values.byte_offset()..)
}

fn without_received_value(line: &str) -> &str {
    line.split_once(", got ").map_or(line, |(expected, _)| expected).trim()
}

fn causes(error: &Error) -> &[Json] {
    items(&error.body()["details"]["causes"])
}

/// Whether it is what the API server answers for a kind that it does not serve.
pub(super) fn is_unknown_route(error: &Error) -> bool {
    let body = error.body();
    error.status() == Some(404) && (body["reason"] == "NotFound" || body == "404 page not found")
}

/// Whether the object was refused because another is missing, such as its namespace or service
/// account.
pub fn lacks_dependency(error: &Error) -> bool {
    let message = text(&error.body()["message"]);
    let not_found = message.ends_with("not found") || message.ends_with("was found");
    error.is_absence() || (error.status() == Some(403) && not_found)
}

/// Whether the server examined the object and rejected it.
pub fn is_rejection(error: &Error) -> bool {
    let judged = matches!(error.status(), Some(400 | 403 | 409 | 422 | 500));
    judged && error.kind() == ErrorKind::Final && error.body().is_object()
}

/// Whether the object was never judged, because an admission webhook does not answer.
pub fn is_webhook_down(error: &Error) -> bool {
    error.status() == Some(500) && text(&error.body()["message"]).contains("failed calling webhook")
}

/// The fields at which the object failed validation. None if a policy refused it.
pub fn invalid_fields(error: &Error) -> Vec<&str> {
    let is_validation = |cause: &Json| text(&cause["reason"]).starts_with("FieldValue");
    let is_invalid = error.status() == Some(422) && causes(error).iter().all(is_validation);
    causes(error).iter().filter(|_| is_invalid).map(|cause| text(&cause["field"])).collect()
}

/// Whether the server explicitly calls every invalid field immutable.
pub fn says_immutable(error: &Error) -> bool {
    causes(error).iter().all(|cause| {
        // The quoted value is the user's own text, which can hold any word.
        let message = text(&cause["message"]);
        let said = at_value(message).and_then(|(_, rest)| after_json(rest)).unwrap_or(message);
        said.contains("immutable")
    })
}

/// Each field that another manager owns, with that manager's name.
pub fn conflicts(error: &Error) -> Vec<(&str, &str)> {
    let conflicts = causes(error).iter().filter(|cause| cause["reason"] == "FieldManagerConflict");
    let manager = |cause| text(cause).split('"').nth(1).unwrap_or_default();
    conflicts.map(|cause| (text(&cause["field"]), manager(&cause["message"]))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn invalid(field: &str, message: &str) -> Error {
        let causes = json!([{ "reason": "FieldValueInvalid", "field": field, "message": message }]);
        let status =
            json!({ "kind": "Status", "message": message, "details": { "causes": causes } });
        to_error("PATCH /x", 422, &status.to_string(), None)
    }

    #[test]
    fn rejected_values_are_not_quoted() {
        for value in [r#""a: hunter2""#, r#"{"k":"a: hunter2"}"#, r#"v1.Spec{K:"a: hunter2"}"#] {
            let error = invalid("spec", &format!("Invalid value: {value}: field is immutable"));
            assert_eq!(
                error.message(),
                "Kubernetes answered 422 to PATCH /x: `spec`: field is immutable"
            );
            assert_eq!(invalid_fields(&error), ["spec"]);
        }
    }

    #[test]
    fn a_word_in_a_value_is_no_reason_to_recreate() {
        let error = invalid("metadata.labels", r#"Invalid value: "immutable infra": not a label"#);
        assert!(!says_immutable(&error));
    }

    #[test]
    fn only_a_404_that_names_the_object_means_absence_by_itself() {
        let is_absence = |answer| to_error("GET /x", 404, answer, None).is_absence();
        assert!(is_absence(r#"{"kind":"Status","reason":"NotFound","details":{"name":"x"}}"#));
        assert!(!is_absence(r#"{"kind":"Status","reason":"NotFound","details":{}}"#));
        assert!(!is_absence("404 page not found\n") && !is_absence("<h1>Not Found</h1>"));
    }
}
