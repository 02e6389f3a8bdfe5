//! Starting up the way the engine expects, and not outliving it.
//!
//! This is part of the binary and not of the library, so that the HTTP/2 server's code is compiled
//! into one stretch of the file. A launch then reads less of the file into memory.

use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use flotilla::operation::{Error, Result};
use flotilla::resource::Service;
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;
use tonic::transport::server::TcpIncoming;

const ENGINE_CHECK_GAP: Duration = Duration::from_secs(1);
/// How long the calls in flight get to hand their objects to the engine after a signal.
const WIND_DOWN: Duration = Duration::from_secs(20);

/// Serves until a signal, or until the engine that launched us at `engine` is gone.
pub async fn serve(service: Arc<dyn Service>, engine: Option<&str>) -> Result<()> {
    let failed = |error: std::io::Error| Error::from_cause(&error).during("starting to serve");
    // Signals are caught before the port is printed, so that none can arrive too early.
    let signalled = signalled().map_err(failed)?;
    let incoming = TcpIncoming::bind((Ipv4Addr::LOCALHOST, 0).into()).map_err(failed)?;
    let port = incoming.local_addr().map_err(failed)?.port();
    let shutdown = CancellationToken::new();
    let provider = flotilla::rpc::resource_provider(service, engine, shutdown.clone());
    let incoming = incoming.with_nodelay(Some(true));
    // After the shutdown, this still delivers the answers of the calls in flight.
    let serving = tonic::transport::Server::builder().serve_with_incoming_shutdown(
        provider,
        incoming,
        shutdown.cancelled(),
    );
    let wound_down = async {
        signalled.await;
        shutdown.cancel();
        tokio::time::sleep(WIND_DOWN).await;
    };
    println!("{port}");
    tokio::select! {
        () = wound_down => Ok(()),
        () = engine_gone(engine) => Ok(()),
        served = serving => served.map_err(|error| Error::from_cause(&error)),
    }
}

/// A container's runtime or a CI runner may signal every process, not only the CLI.
#[cfg(unix)]
fn signalled() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signalled() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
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
