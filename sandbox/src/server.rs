//! HTTP and HTTPS on loopback.

use std::net::Ipv4Addr;
use std::sync::Arc;

use async_trait::async_trait;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::message::{Request, Response};
use crate::platform::{Error, Result};

const BACKLOG: u32 = 1024;

#[async_trait]
pub trait Service: Send + Sync + 'static {
    /// `None` closes the connection without an answer.
    async fn answer(&self, request: Request) -> Option<Response>;
}

/// A free loopback port. It refuses connections until it is listened on.
pub fn reserve_port() -> Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    Ok(socket)
}

pub struct Listener {
    pub origin: String,
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub fn new(tls: Option<TlsAcceptor>) -> Result<Self> {
        let socket = reserve_port()?.listen(BACKLOG)?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        Ok(Self { origin: format!("{scheme}://{}", socket.local_addr()?), socket, tls })
    }

    pub fn serve(self, service: Arc<dyn Service>) {
        tokio::spawn(async move {
            loop {
                let Ok((stream, _)) = self.socket.accept().await else { continue };
                let connection = Connection {
                    origin: self.origin.clone(),
                    service: service.clone(),
                    client_certificate: None,
                };
                tokio::spawn(connection.open(stream, self.tls.clone()));
            }
        });
    }
}

struct Connection {
    origin: String,
    service: Arc<dyn Service>,
    client_certificate: Option<Vec<u8>>,
}

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

impl Connection {
    async fn open(mut self, stream: TcpStream, tls: Option<TlsAcceptor>) -> Result<()> {
        stream.set_nodelay(true)?;
        let stream: Box<dyn Stream> = match tls {
            Some(tls) => {
                let stream = tls.accept(stream).await?;
                let chain = stream.get_ref().1.peer_certificates().unwrap_or_default();
                self.client_certificate = chain.first().map(|own| own.to_vec());
                Box::new(stream)
            }
            None => Box::new(stream),
        };
        let service = hyper::service::service_fn(|request| self.exchange(request));
        Ok(http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
    }

    async fn exchange(
        &self,
        request: http::Request<Incoming>,
    ) -> Result<http::Response<reqwest::Body>> {
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes().into();
        let mut request = Request::new(&self.origin, head.method, head.uri, head.headers, body);
        request.client_certificate.clone_from(&self.client_certificate);
        let response = self.service.answer(request).await;
        response.map(Response::into_http).ok_or_else(|| Error::from("dropped on purpose"))
    }
}
