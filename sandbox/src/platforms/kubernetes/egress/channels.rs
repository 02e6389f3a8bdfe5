//! The real upgrade controller's HTTP proxy. It answers for every channel from the script, and
//! never connects anywhere.

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::io::{AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use super::Head;
use crate::platform::Result;
use crate::platforms::kubernetes::script::Script;

pub struct ChannelProxy {
    /// It vouches for any host, so only the controller is told to trust it.
    issuer: CertifiedIssuer<'static, KeyPair>,
    scripts: watch::Receiver<Script>,
}

impl ChannelProxy {
    /// Gives the variables that send a Go program's requests here, unless they are to loopback.
    pub async fn start(
        folder: &Path,
        scripts: watch::Receiver<Script>,
    ) -> Result<Vec<(&'static str, String)>> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "Flotilla sandbox channels");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
        let roots = folder.join("channels.pem");
        std::fs::write(&roots, issuer.pem())?;

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let origin = format!("http://{}", listener.local_addr()?);
        let proxy = Arc::new(Self { issuer, scripts });
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(proxy.clone().serve(stream));
            }
        });
        let roots = roots.display().to_string();
        Ok(vec![("HTTP_PROXY", origin.clone()), ("HTTPS_PROXY", origin), ("SSL_CERT_FILE", roots)])
    }

    async fn serve(self: Arc<Self>, stream: TcpStream) -> Result<()> {
        let mut stream = BufReader::new(stream);
        let Head { method, target, .. } = Head::read(&mut stream).await?;
        if method != "CONNECT" {
            return self.answer(stream, &target).await;
        }
        let (name, _port) = target.rsplit_once(':').ok_or("the target has no port")?;
        let acceptor = self.acceptor_for(name.trim_matches(['[', ']']))?;
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        let mut stream = BufReader::new(acceptor.accept(stream).await?);
        let Head { host, target, .. } = Head::read(&mut stream).await?;
        self.answer(stream, &format!("https://{host}{target}")).await
    }

    async fn answer(&self, mut stream: impl AsyncWrite + Unpin, channel: &str) -> Result<()> {
        let version = self.scripts.borrow().version_at(channel);
        let head = match version {
            Some(version) => format!("302 Found\r\nLocation: /releases/{version}"),
            None => "502 Bad Gateway".to_owned(),
        };
        let answer = format!("HTTP/1.1 {head}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        stream.write_all(answer.as_bytes()).await?;
        Ok(stream.shutdown().await?)
    }

    fn acceptor_for(&self, host: &str) -> Result<TlsAcceptor> {
        let key = KeyPair::generate()?;
        let certificate =
            CertificateParams::new([host.to_owned()])?.signed_by(&key, &self.issuer)?;
        let key = PrivatePkcs8KeyDer::from(key.serialize_der());
        let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], key.into())?;
        Ok(Arc::new(config).into())
    }
}
