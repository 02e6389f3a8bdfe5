//! Sends a call's status lines and warnings to the engine's log, in order.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::mpsc;
use tonic::transport::{Channel, Endpoint};

use super::pulumi::engine_client::EngineClient;
use super::pulumi::{LogRequest, LogSeverity};
use crate::operation::{Notice, Reporter, lock};

/// A message is not worth holding up the call for longer.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Engine(Mutex<Option<(String, Channel)>>);

impl Engine {
    /// Dials when the first message is sent.
    pub fn connect(&self, address: &str) {
        if let Ok(endpoint) = Endpoint::from_shared(format!("http://{address}")) {
            *lock(&self.0) = Some((address.to_owned(), endpoint.timeout(PATIENCE).connect_lazy()));
        }
    }

    pub fn address(&self) -> Option<String> {
        lock(&self.0).as_ref().map(|(address, _)| address.clone())
    }

    /// A reporter for one call, and the work of delivering its messages. That ends once the
    /// reporter is dropped.
    pub fn reporter(&self, urn: &str) -> (Reporter, impl Future<Output = ()> + use<>) {
        let (sender, mut messages) = mpsc::unbounded_channel();
        let (channel, urn) = (lock(&self.0).clone(), urn.to_owned());
        let delivery = async move {
            let Some(mut engine) = channel.map(|(_, it)| EngineClient::new(it)) else { return };
            let request = |notice, message| {
                let ephemeral = notice == Notice::Status;
                let severity = match notice {
                    Notice::Status | Notice::Info => LogSeverity::Info,
                    Notice::Warning => LogSeverity::Warning,
                };
                LogRequest { severity: severity.into(), message, urn: urn.clone(), ephemeral }
            };
            let mut has_status = false;
            while let Some((notice, message)) = messages.recv().await {
                has_status |= notice == Notice::Status;
                let _ = engine.log(request(notice, message)).await;
            }
            // The status is cleared, or it would stay on the row of a finished resource.
            if has_status {
                let _ = engine.log(request(Notice::Status, String::new())).await;
            }
        };
        (Arc::new(move |notice, message| drop(sender.send((notice, message)))), delivery)
    }
}

/// Waits a little for a call's last messages: the engine drops those that come after its answer.
pub async fn flush(delivery: tokio::task::JoinHandle<()>) {
    let _ = tokio::time::timeout(PATIENCE, delivery).await;
}
