//! The one limit on an answer's size, for every HTTP client in the plugin.

use http_body_util::BodyExt;

use crate::operation::{Error, ErrorKind, Result};

pub const LARGEST_ANSWER: usize = 64 << 20;

/// Reads a body to its end. One that breaks off is [`ErrorKind::Uncertain`], and one that passes
/// [`LARGEST_ANSWER`] is abandoned there.
pub async fn read_answer<B>(body: B) -> Result<Vec<u8>>
where
    B: BodyExt<Data: AsRef<[u8]>, Error: std::error::Error + 'static>,
{
    let (mut body, mut bytes) = (std::pin::pin!(body), Vec::new());
    while let Some(frame) = body.frame().await {
        let frame =
            frame.map_err(|error| Error::from_cause(&error).with_kind(ErrorKind::Uncertain))?;
        let chunk = frame.data_ref().map_or(&[][..], AsRef::as_ref);
        if bytes.len() + chunk.len() > LARGEST_ANSWER {
            let limit = LARGEST_ANSWER >> 20;
            return Err(Error::new(format!("the answer is larger than the limit of {limit} MiB"))
                .with_hint("Check the endpoint, and any proxy on the way."));
        }
        bytes.extend_from_slice(chunk);
    }
    Ok(bytes)
}
