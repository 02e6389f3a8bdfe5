//! Starting up the way the engine expects, and not outliving it.

use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpStream;
use tonic::transport::server::TcpIncoming;

use super::pulumi::resource_provider_server::ResourceProviderServer;
use super::server::Server;
use crate::operation::{Error, Result};
use crate::resource::Service;

/// As large as the engine's own limit.
const LARGEST_MESSAGE: usize = 400 << 20;
const ENGINE_CHECK_GAP: Duration = Duration::from_secs(1);

/// Serves until interrupted, or until the engine that launched us at `engine` is gone.
pub async fn serve(service: Arc<dyn Service>, engine: Option<&str>) -> Result<()> {
    let failed = |error: std::io::Error| Error::from_cause(&error).during("listening on loopback");
    let incoming = TcpIncoming::bind((Ipv4Addr::LOCALHOST, 0).into()).map_err(failed)?;
    let port = incoming.local_addr().map_err(failed)?.port();
    let provider = ResourceProviderServer::new(Server::new(service, engine))
        .max_decoding_message_size(LARGEST_MESSAGE)
        .max_encoding_message_size(LARGEST_MESSAGE);
    let serving = tonic::transport::Server::builder()
        .serve_with_incoming(provider, incoming.with_nodelay(Some(true)));
    let announced = async {
        println!("{port}");
        serving.await
    };
    tokio::select! {
        // In order, so that the signal handler is in place before the port is known.
        biased;
        _ = tokio::signal::ctrl_c() => Ok(()),
        () = engine_gone(engine) => Ok(()),
        served = announced => served.map_err(|error| Error::from_cause(&error)),
    }
}

/// A killed engine takes none of its plugins with it, and an orphan would go on changing things.
async fn engine_gone(address: Option<&str>) {
    let Some(address) = address else { return std::future::pending().await };
    let parent = parent_id();
    let mut was_listening = false;
    while parent_id() == parent {
        match TcpStream::connect(address).await {
            Ok(_) => was_listening = true,
            Err(error) if was_listening && error.kind() == ErrorKind::ConnectionRefused => return,
            Err(_) => {}
        }
        tokio::time::sleep(ENGINE_CHECK_GAP).await;
    }
}

fn parent_id() -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    None
}
