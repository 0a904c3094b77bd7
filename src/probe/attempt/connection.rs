//! One connection, stage by stage: TCP, the proxy's tunnel, and then TLS or HTTP.

use std::io;
use std::net::SocketAddr;

use tokio::net::TcpStream;
use tokio::time::Instant;
use willjoin_analyzer::probe::Targets;
use willjoin_analyzer::probe::record::{Connection, Ending, Stage};
use willjoin_analyzer::probe::targets::{HTTP, Role, Target};

use super::tls::Handshaker;
use super::{first_hop, http, milliseconds_since, source_towards};
use crate::probe::Settings;

/// HTTPS, and the ports of API servers and of OpenShift's Ignition server.
const TLS_PORTS: [u16; 5] = [443, 4443, 6443, 8443, 22623];

/// Why a stage did not complete.
pub(super) struct Stop(pub(super) Ending, pub(super) String);

pub(super) struct Dialler<'a> {
    targets: &'a Targets,
    settings: &'a Settings,
    handshaker: Handshaker,
}

impl<'a> Dialler<'a> {
    pub(super) fn new(targets: &'a Targets, settings: &'a Settings) -> anyhow::Result<Self> {
        Ok(Self { targets, settings, handshaker: Handshaker::new(&settings.ca_files)? })
    }

    /// A failure counts only when it happens twice.
    pub(super) async fn connect(&self, target: &Target, address: SocketAddr) -> Connection {
        match self.attempt(target, address).await {
            Connection { result: Ending::Failed, .. } => self.attempt(target, address).await,
            connection => connection,
        }
    }

    async fn attempt(&self, target: &Target, address: SocketAddr) -> Connection {
        let hop = first_hop(target);
        let mut connection = Connection {
            to: target.to.clone(),
            proxy: target.proxy.clone(),
            address,
            is_redirected: self.settings.redirect(hop).is_some() && hop.address() != Some(address),
            from: source_towards(address),
            milliseconds: 0,
            stage: Stage::Tcp,
            result: Ending::Completed,
            detail: None,
            certificate: None,
        };
        let start = Instant::now();
        if let Err(Stop(ending, detail)) = self.go_through_stages(target, &mut connection).await {
            (connection.result, connection.detail) = (ending, Some(detail));
        }
        Connection { milliseconds: milliseconds_since(start), ..connection }
    }

    async fn go_through_stages(&self, target: &Target, connection: &mut Connection) -> Result<(), Stop> {
        let mut stream = self.in_time(TcpStream::connect(connection.address)).await?;
        let to = &target.to;
        if target.proxy.is_some() {
            connection.stage = Stage::Proxy;
            self.in_time(http::tunnel(&mut stream, to, self.settings.proxy_credentials.as_deref())).await?;
        }
        // A firewall that filters by name accepts any connection, and decides once it has seen the name.
        match to.port() {
            _ if self.targets.is_proxy(to) => {}
            _ if target.role == Role::Imds => {
                connection.stage = Stage::Http;
                self.in_time(http::ask_metadata(&mut stream, to)).await?;
            }
            HTTP => {
                connection.stage = Stage::Http;
                self.in_time(http::ask_host(&mut stream, to)).await?;
            }
            port if TLS_PORTS.contains(&port) || target.role == Role::ApiServer => {
                connection.stage = Stage::Tls;
                connection.certificate = Some(self.in_time(self.handshaker.shake(stream, to)).await?);
            }
            _ => {}
        }
        Ok(())
    }

    async fn in_time<T, E: Into<Stop>>(&self, stage: impl Future<Output = Result<T, E>>) -> Result<T, Stop> {
        match tokio::time::timeout(self.settings.timeout, stage).await {
            Ok(result) => result.map_err(Into::into),
            Err(_) => Err(io::Error::from(io::ErrorKind::TimedOut).into()),
        }
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        let detail = match error.kind() {
            TimedOut => "timed out",
            ConnectionRefused => "refused",
            ConnectionReset | ConnectionAborted | BrokenPipe | UnexpectedEof => "cut off",
            HostUnreachable | NetworkUnreachable => "no route",
            // The machine's own trouble, such as having too many files open, says nothing of the network.
            _ => return Self(Ending::Unclear, error.to_string()),
        };
        Self(Ending::Failed, detail.to_owned())
    }
}
