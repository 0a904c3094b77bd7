//! A handshake that completes whatever certificate it is shown, and says who issued it.
//!
//! Nothing is sent over the connection, so nothing is entrusted to an unverified peer.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, ensure};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{
    ResolvesClientCert, verify_server_cert_signed_by_trust_anchor, verify_server_name,
};
use tokio_rustls::rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::sign::CertifiedKey;
use tokio_rustls::rustls::{
    AlertDescription, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use willjoin_analyzer::probe::Endpoint;
use willjoin_analyzer::probe::record::{Certificate, Ending, Trust};

use super::connection::Stop;

const LONGEST_ISSUER: usize = 200;

pub(super) struct Handshaker {
    provider: Arc<CryptoProvider>,
    /// The machine's own store is not among them: it often trusts the very device that nodes do not.
    roots: [(Trust, RootCertStore); 2],
}

impl Handshaker {
    pub(super) fn new(ca_files: &[PathBuf]) -> anyhow::Result<Self> {
        let (mut public, mut given) = (RootCertStore::empty(), RootCertStore::empty());
        public.add_parsable_certificates(webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().cloned());
        for path in ca_files {
            let pem = std::fs::read(path).with_context(|| path.display().to_string())?;
            let (added, _) = given.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten());
            ensure!(added > 0, "{}: holds no certificate in PEM", path.display());
        }
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        // The first random bytes are slow to come, which would be timed as the network's doing.
        provider.secure_random.fill(&mut [0]).ok().context("this machine gives no random numbers")?;
        Ok(Self { provider, roots: [(Trust::Public, public), (Trust::Given, given)] })
    }

    pub(super) async fn shake(&self, stream: TcpStream, to: &Endpoint) -> Result<Certificate, Stop> {
        let name = ServerName::try_from(to.host().to_owned()).map_err(unclear)?;
        let algorithms = self.provider.signature_verification_algorithms;
        let request = Arc::new(ClientCertificateRequest::default());
        let config = ClientConfig::builder_with_provider(self.provider.clone())
            .with_safe_default_protocol_versions()
            .map_err(unclear)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(JudgeLater(algorithms)))
            .with_client_cert_resolver(request.clone());
        let stream =
            TlsConnector::from(Arc::new(config)).connect(name.clone(), stream).await.map_err(stop)?;

        let chain = stream.get_ref().1.peer_certificates().unwrap_or_default();
        let (leaf, others) = chain.split_first().ok_or_else(|| unclear("no certificate"))?;
        let parsed = ParsedCertificate::try_from(leaf).map_err(unclear)?;
        let is_valid_under = |roots| {
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, others, UnixTime::now(), algorithms.all)
                .is_ok()
        };
        Ok(Certificate {
            issuer: issuer(leaf),
            trust: self
                .roots
                .iter()
                .find(|(_, roots)| is_valid_under(roots))
                .map_or(Trust::None, |(trust, _)| *trust),
            names_host: verify_server_name(&parsed, &name).is_ok(),
            asks_for_client: request.0.load(Ordering::Relaxed),
        })
    }
}

fn issuer(certificate: &CertificateDer<'_>) -> String {
    let name =
        x509_parser::parse_x509_certificate(certificate).map(|(_, parsed)| parsed.issuer().to_string());
    let name = name.unwrap_or_else(|_| "an unreadable issuer".to_owned());
    name.chars().filter(|character| !character.is_control()).take(LONGEST_ISSUER).collect()
}

/// A filter hangs up, sends an alert or writes a page. Two ends that share no cipher are another matter.
fn stop(error: io::Error) -> Stop {
    match error.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
        Some(Error::AlertReceived(AlertDescription::AccessDenied | AlertDescription::UnrecognisedName)) => {
            Stop(Ending::Failed, "denied".to_owned())
        }
        Some(Error::InvalidMessage(_)) => Stop(Ending::Failed, "the answer is not TLS".to_owned()),
        _ => error.into(),
    }
}

fn unclear(reason: impl ToString) -> Stop {
    Stop(Ending::Unclear, reason.to_string())
}

/// Checks that the peer holds its certificate's key, and leaves the chain until the handshake is over.
#[derive(Debug)]
struct JudgeLater(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for JudgeLater {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}

/// Notes whether the server asked for a certificate, and gives none.
#[derive(Debug, Default)]
struct ClientCertificateRequest(AtomicBool);

impl ResolvesClientCert for ClientCertificateRequest {
    fn resolve(&self, _: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.0.store(true, Ordering::Relaxed);
        None
    }

    fn has_certs(&self) -> bool {
        false
    }
}
