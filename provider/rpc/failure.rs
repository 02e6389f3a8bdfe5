//! Failures as gRPC statuses.

use prost::Message;
use tonic::{Code, Status};

use super::values::to_struct;
use super::{google, pulumi};
use crate::operation::Error;
use crate::resource::Failure;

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
        let detail = pulumi::ErrorResourceInitFailed {
            id: state.id,
            properties: Some(to_struct(state.outputs)),
            inputs: Some(to_struct(state.inputs)),
            reasons,
        };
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
