//! The part of a URL that says where to connect.

use percent_encoding::percent_decode_str;
use url::Url;

/// It has no `Debug`, as it may hold a password.
pub struct Authority {
    /// In lower case. Proxy settings and join commands often leave it out.
    pub scheme: Option<String>,
    /// `USER:PASSWORD`, decoded.
    pub credentials: Option<String>,
    /// In lower case, and without an IPv6 address's brackets.
    pub host: String,
    pub port: Option<u16>,
}

impl Authority {
    pub fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://").map_or((None, url), |(scheme, rest)| (Some(scheme), rest));
        // People leave `/`, `#` and `?` in a password unescaped, and no part of it may be taken for the host.
        let (credentials, rest) = rest.rsplit_once('@').map_or((None, rest), |(own, rest)| (Some(own), rest));
        // Under a scheme that it does not know, the parser keeps a default port and leaves the host as written.
        let parsed = Url::parse(&format!("any://{rest}")).ok()?;
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Some(Self {
            scheme: scheme.map(str::to_ascii_lowercase),
            credentials: credentials.map(decoded),
            host: decoded(parsed.host_str()?.trim_matches(['[', ']'])).to_lowercase(),
            port: parsed.port(),
        })
    }

    pub fn is_https(&self) -> bool {
        self.scheme.as_deref() == Some("https")
    }

    /// The port that is given, or else the scheme's.
    pub fn port_or_default(&self) -> u16 {
        self.port.unwrap_or(if self.is_https() { 443 } else { 80 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_and_port_are_found_whatever_the_password_holds() {
        let parts = |url| Authority::parse(url).map(|own| (own.port_or_default(), own.host, own.credentials));
        assert_eq!(
            parts("HTTPS://u:a/b#c%40@Proxy.example/"),
            Some((443, "proxy.example".into(), Some("u:a/b#c@".into())))
        );
        assert_eq!(parts("[fd00::1]:3128"), Some((3128, "fd00::1".into(), None)));
        assert_eq!(
            ["", "http://", "http://:3128", "http://proxy:70000"].map(parts),
            [None, None, None, None]
        );
    }
}
