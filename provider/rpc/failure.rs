//! Failures as gRPC statuses.

use prost::Message;
use tonic::{Code, Status};

use super::values::to_struct;
use super::{google, pulumi};
use crate::operation::Error;
use crate::resource::Failure;

/// The engine takes 16 MiB of trailers, and these bytes travel in base64.
const LARGEST_DETAIL: usize = 11 << 20;

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        Self::unknown(error.to_string())
    }
}

impl From<Failure> for Status {
    fn from(failure: Failure) -> Self {
        let (state, reasons) = match failure {
            Failure::Plain(error) => return error.into(),
            Failure::Partial { state, reasons } => (state, reasons),
        };
        let message = reasons.join("\n");
        let mut detail = pulumi::ErrorResourceInitFailed {
            id: state.id,
            properties: Some(to_struct(state.outputs)),
            inputs: Some(to_struct(state.inputs)),
            reasons,
        };
        fit_into_trailer(&mut detail);
        let envelope = google::Status {
            // grpc-go drops the details unless this repeats the status's code.
            code: Code::Unknown as i32,
            message: message.clone(),
            details: vec![prost_types::Any {
                type_url: "type.googleapis.com/pulumirpc.ErrorResourceInitFailed".to_owned(),
                value: detail.encode_to_vec(),
            }],
        };
        Self::with_details(Code::Unknown, message, envelope.encode_to_vec().into())
    }
}

/// A detail that is too large is dropped whole, and the object with it. The engine has the inputs
/// already, and the next update restores any output, so those give way, largest first.
fn fit_into_trailer(detail: &mut pulumi::ErrorResourceInitFailed) {
    while detail.encoded_len() > LARGEST_DETAIL {
        if detail.inputs.take().is_some() {
            continue;
        }
        let Some(outputs) = detail.properties.as_mut().map(|all| &mut all.fields) else { return };
        let largest = outputs.iter().max_by_key(|(_, value)| value.encoded_len());
        let Some(name) = largest.map(|(name, _)| name.clone()) else { return };
        outputs.remove(&name);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::resource::{State, Value};

    #[test]
    fn a_huge_partial_failure_still_carries_its_id() {
        let large = "x".repeat(7 << 20);
        let outputs = Value::from(json!({ "a": large, "b": large.clone() + "x", "small": 1 }));
        let state = Box::new(State { id: "kept".into(), inputs: outputs.clone(), outputs });
        let status = Status::from(Failure::Partial { state, reasons: vec!["it broke".into()] });
        let envelope = google::Status::decode(status.details()).unwrap();
        let detail = pulumi::ErrorResourceInitFailed::decode(&*envelope.details[0].value).unwrap();
        assert_eq!(detail.id, "kept");
        assert_eq!(Vec::from_iter(detail.properties.unwrap().fields.into_keys()), ["a", "small"]);
    }
}
