//! The API server's only way out: to webhooks, aggregated APIs, kubelets, pods and Services.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::TcpStream;

use super::Head;
use crate::platform::Result;

const SOCKET: &str = "egress.sock";
const CONFIGURATION: &str = "egress.json";

/// Opens the tunnel in the API server's `folder`, and gives the flag that makes the server use it.
pub fn confine_api_server(folder: &Path) -> Result<String> {
    let connection =
        json!({ "proxyProtocol": "HTTPConnect", "transport": { "uds": { "udsName": SOCKET } } });
    let selections =
        ["cluster", "controlplane"].map(|name| json!({ "name": name, "connection": connection }));
    let configuration = json!({
        "apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration",
        "egressSelections": selections,
    });
    std::fs::write(folder.join(CONFIGURATION), configuration.to_string())?;

    // Where there are no socket files, the server reaches nothing at all.
    #[cfg(unix)]
    {
        let listener = tokio::net::UnixListener::bind(folder.join(SOCKET))?;
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(tunnel(stream));
            }
        });
    }
    Ok(format!("--egress-selector-config-file={CONFIGURATION}"))
}

/// The API server quotes the status line of a refusal in its own error.
#[cfg_attr(not(unix), expect(dead_code))]
async fn tunnel(client: impl AsyncRead + AsyncWrite + Unpin) -> Result<()> {
    let mut client = BufReader::new(client);
    let Some(address) = on_loopback(&Head::read(&mut client).await?.target) else {
        return Ok(client
            .write_all(b"HTTP/1.1 403 the sandbox reaches only loopback\r\n\r\n")
            .await?);
    };
    let Ok(mut server) = TcpStream::connect(address).await else {
        return Ok(client.write_all(b"HTTP/1.1 502 connection refused\r\n\r\n").await?);
    };
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    copy_bidirectional(&mut client, &mut server).await?;
    Ok(())
}

/// No name is looked up, since that alone would leave the machine.
fn on_loopback(target: &str) -> Option<SocketAddr> {
    let address = match target.strip_prefix("localhost:") {
        Some(port) => (Ipv4Addr::LOCALHOST, port.parse().ok()?).into(),
        None => target.parse::<SocketAddr>().ok()?,
    };
    address.ip().is_loopback().then_some(address)
}
