//! The engine's side of the protocol: a log that tests can read.

use std::net::Ipv4Addr;
use std::sync::{Arc, LazyLock, Mutex};

use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

pub use crate::protocol::LogRequest as Log;
use crate::protocol::engine_server::{self, EngineServer};

pub(crate) static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

pub(crate) struct Engine {
    pub address: String,
    pub logs: Arc<Mutex<Vec<Log>>>,
    serving: JoinHandle<Result<(), tonic::transport::Error>>,
}

impl Engine {
    pub fn start() -> Self {
        let _within = RUNTIME.enter();
        let incoming = TcpIncoming::bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        let (address, logs) = (incoming.local_addr().unwrap().to_string(), Arc::default());
        let service = EngineServer::new(Recorder(Arc::clone(&logs)));
        let incoming = incoming.with_nodelay(Some(true));
        let serving = tonic::transport::Server::builder().serve_with_incoming(service, incoming);
        Self { address, logs, serving: RUNTIME.spawn(serving) }
    }

    pub fn stop(&self) {
        self.serving.abort();
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.stop();
    }
}

struct Recorder(Arc<Mutex<Vec<Log>>>);

#[tonic::async_trait]
impl engine_server::Engine for Recorder {
    async fn log(&self, request: Request<Log>) -> Result<Response<()>, Status> {
        self.0.lock().unwrap().push(request.into_inner());
        Ok(Response::new(()))
    }
}
