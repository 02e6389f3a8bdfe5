//! Failures as gRPC statuses.

use prost::Message;
use prost_types::value::Kind;
use tonic::{Code, Status};

use super::values::to_struct;
use super::{google, pulumi};
use crate::operation::Error;
use crate::resource::{ATTEMPTS_KEY, Failure, RECORD_KEY};

/// The engine takes 16 MiB of trailers, and these bytes travel in base64.
const LARGEST_DETAIL: usize = 11 << 20;
/// gRPC-Go plans to take only 8 KB, and does so already when the CLI has this variable.
const SMALL_TRAILERS: &str = "GRPC_GO_EXPERIMENTAL_ENABLE_8KB_DEFAULT_HEADER_LIST_SIZE";
const LARGEST_SMALL_DETAIL: usize = 5 << 10;
/// The engine shows a partial failure's reasons, and not its message.
const PARTIAL_FAILURE: &str = "the object exists, but is not ready";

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
        let mut detail = pulumi::ErrorResourceInitFailed {
            id: state.id,
            properties: Some(to_struct(state.outputs)),
            inputs: Some(to_struct(state.inputs)),
            reasons,
        };
        let is_small =
            std::env::var(SMALL_TRAILERS).is_ok_and(|it| it.eq_ignore_ascii_case("true"));
        fit_into_trailer(&mut detail, if is_small { LARGEST_SMALL_DETAIL } else { LARGEST_DETAIL });
        let envelope = google::Status {
            // grpc-go drops the details unless this repeats the status's code.
            code: Code::Unknown as i32,
            message: PARTIAL_FAILURE.to_owned(),
            details: vec![prost_types::Any {
                type_url: "type.googleapis.com/pulumirpc.ErrorResourceInitFailed".to_owned(),
                value: detail.encode_to_vec(),
            }],
        };
        Self::with_details(Code::Unknown, PARTIAL_FAILURE, envelope.encode_to_vec().into())
    }
}

/// Shrinks a partial failure until it fits, since the engine drops an oversized one and forgets the
/// object. The inputs go first, as the engine has them. Then the largest outputs go, which an
/// update restores. Attempts go one by one, oldest first, and the private record always stays.
fn fit_into_trailer(detail: &mut pulumi::ErrorResourceInitFailed, largest_detail: usize) {
    while detail.encoded_len() > largest_detail {
        if detail.inputs.take().is_some() {
            continue;
        }
        let Some(outputs) = detail.properties.as_mut().map(|all| &mut all.fields) else { return };
        let others = outputs.iter_mut().filter(|(name, _)| *name != RECORD_KEY);
        let Some((name, largest)) = others.max_by_key(|(_, value)| value.encoded_len()) else {
            return;
        };
        match &mut largest.kind {
            Some(Kind::ListValue(attempts))
                if name == ATTEMPTS_KEY && attempts.values.len() > 1 =>
            {
                attempts.values.remove(0);
            }
            _ => {
                let name = name.clone();
                outputs.remove(&name);
            }
        }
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

    #[test]
    fn the_record_and_the_newest_attempt_outlast_the_older_ones() {
        let attempt = |letter: &str| json!({ "text": letter.repeat(5 << 20) });
        let attempts = ["a", "b", "c"].map(attempt);
        let outputs = json!({ RECORD_KEY: { "version": 2 }, ATTEMPTS_KEY: attempts });
        let mut detail = pulumi::ErrorResourceInitFailed {
            properties: Some(to_struct(outputs.into())),
            ..Default::default()
        };
        fit_into_trailer(&mut detail, LARGEST_DETAIL);
        let kept = crate::rpc::values::from_struct(detail.properties).unwrap().to_json();
        assert_eq!(kept[RECORD_KEY], json!({ "version": 2 }));
        assert!(kept[ATTEMPTS_KEY] == json!(attempts[1..]));
    }
}
