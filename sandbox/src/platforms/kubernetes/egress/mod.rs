//! The proxies that keep the real programs on loopback, whatever address an object names.

mod channels;
mod tunnel;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

pub use self::channels::ChannelProxy;
pub use self::tunnel::confine_api_server;
use crate::platform::Result;

const LONGEST_HEAD: u64 = 64 << 10;

/// The start of an HTTP request.
struct Head {
    method: String,
    target: String,
    host: String,
}

impl Head {
    async fn read(stream: &mut (impl AsyncBufRead + Unpin)) -> Result<Self> {
        let mut lines = stream.take(LONGEST_HEAD).lines();
        let first = lines.next_line().await?.unwrap_or_default();
        let [method, target, _] = first.split(' ').collect::<Vec<_>>()[..] else {
            return Err("this is no HTTP request".into());
        };
        let mut host = String::new();
        while let Some(line) = lines.next_line().await?.filter(|line| !line.is_empty()) {
            if let Some(value) = line.strip_prefix("Host: ") {
                value.clone_into(&mut host);
            }
        }
        Ok(Self { method: method.to_owned(), target: target.to_owned(), host })
    }
}
