//! The little HTTP that a probe speaks. No body is ever read.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use willjoin_analyzer::probe::Endpoint;
use willjoin_analyzer::probe::record::Ending;

use super::connection::Stop;

const LONGEST_HEAD: usize = 16 * 1024;
/// What Azure Firewall answers for a host that no rule allows.
const DENIED_BY_FIREWALL: u16 = 470;

/// Has a proxy open a tunnel.
pub(super) async fn tunnel(
    stream: &mut TcpStream,
    to: &Endpoint,
    credentials: Option<&str>,
) -> Result<(), Stop> {
    let sign_in =
        credentials.map(|text| format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(text)));
    let request = format!("CONNECT {to} HTTP/1.1\r\nHost: {to}\r\n{}\r\n", sign_in.unwrap_or_default());
    stream.write_all(request.as_bytes()).await?;
    // A proxy that expects TLS hangs up on this request, and would not on a node's.
    match status(stream).await.map_err(|Stop(_, detail)| Stop(Ending::Unclear, detail))? {
        200..=299 => Ok(()),
        401 | 407 => Err(Stop(Ending::Unclear, "the proxy wants credentials, or other ones".to_owned())),
        status @ (403 | DENIED_BY_FIREWALL | 500..) => Err(Stop(Ending::Failed, format!("status {status}"))),
        status => Err(Stop(Ending::Unclear, format!("status {status}"))),
    }
}

/// Asks for the root, which holds no secret, and reads only enough to know that the answer is HTTP.
pub(super) async fn ask_metadata(stream: &mut TcpStream, to: &Endpoint) -> Result<(), Stop> {
    send(stream, "GET", to).await?;
    let mut start = [0; 5];
    stream.read_exact(&mut start).await?;
    if &start == b"HTTP/" { Ok(()) } else { Err(not_http()) }
}

pub(super) async fn ask_host(stream: &mut TcpStream, to: &Endpoint) -> Result<(), Stop> {
    send(stream, "HEAD", to).await?;
    match status(stream).await? {
        200..=299 | 404 => Ok(()),
        DENIED_BY_FIREWALL => {
            Err(Stop(Ending::Failed, format!("status {DENIED_BY_FIREWALL}, from a firewall")))
        }
        status => Err(Stop(Ending::Unclear, format!("status {status}, from the host or a filter"))),
    }
}

async fn send(stream: &mut TcpStream, method: &str, to: &Endpoint) -> std::io::Result<()> {
    let authority = to.to_string();
    let host = authority.strip_suffix(":80").unwrap_or(&authority);
    let request =
        format!("{method} / HTTP/1.1\r\nHost: {host}\r\nUser-Agent: willjoin\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).await
}

/// Reads a response's head a byte at a time, since what follows it belongs to the tunnel.
async fn status(stream: &mut TcpStream) -> Result<u16, Stop> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && !head.ends_with(b"\n\n") {
        head.push(stream.read_u8().await?);
        if head.len() > LONGEST_HEAD || head.len() == 5 && head != b"HTTP/" {
            return Err(not_http());
        }
    }
    let status = String::from_utf8_lossy(&head).split_whitespace().nth(1).and_then(|code| code.parse().ok());
    status.ok_or_else(not_http)
}

fn not_http() -> Stop {
    Stop(Ending::Unclear, "the answer is not HTTP".to_owned())
}
