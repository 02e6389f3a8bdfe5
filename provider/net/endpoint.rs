//! URLs that users' text cannot redirect.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::{Host, Url};

use crate::operation::{Error, Result};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A base URL that credentials may be sent to: https, or http on loopback.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint(Url);

impl Endpoint {
    /// `setting` names where `text` came from, for the error.
    pub fn parse(text: &str, setting: &str) -> Result<Self> {
        let refused = |why: &str| Error::new(format!("{setting} {why}"));
        let url = Url::parse(text.trim())
            .map_err(|error| refused(&format!("is not a URL such as https://host: {error}")))?;
        let loopback = match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        if url.scheme() != "https" && !(url.scheme() == "http" && loopback) {
            return Err(refused("must start with https:// (http is accepted for loopback only)"));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(refused("must not hold a user name or password"));
        }
        Ok(Self(url))
    }

    /// The URL of a service with which a platform gives its machines their identity. These speak
    /// plain http, at whatever address the platform chooses.
    pub fn of_metadata(text: &str, origin: &str) -> Result<Self> {
        match Url::parse(text.trim()) {
            Ok(url) if url.scheme() == "http" => Ok(Self(url)),
            _ => Self::parse(text, origin),
        }
    }

    /// Whether its address never leaves the machine's own link.
    pub fn is_link_local(&self) -> bool {
        matches!(self.0.host(), Some(Host::Ipv4(address)) if address.is_link_local())
    }

    pub fn url(&self) -> &Url {
        &self.0
    }

    /// This URL with `segments` appended, each as exactly one path segment.
    pub fn join(&self, segments: &[&str]) -> Result<Url> {
        let mut path = self.0.path().trim_end_matches('/').to_owned();
        for segment in segments {
            path = format!("{path}/{}", encode_segment(segment)?);
        }
        let mut url = self.0.clone();
        if !segments.is_empty() {
            url.set_path(&path);
        }
        Ok(url)
    }

    /// A URL that the vendor handed out, such as a next page, if it stays on this origin.
    pub fn follow(&self, link: &str) -> Result<Url> {
        let url = self.0.join(link).ok().filter(|url| url.origin() == self.0.origin());
        url.ok_or_else(|| {
            let origin = self.0.origin().ascii_serialization();
            Error::new(format!("the API pointed to a URL outside {origin}, which was not followed"))
        })
    }
}

/// Escapes `text` as one path segment. Refuses the empty text, `.` and `..`, which no escaping
/// makes safe.
pub fn encode_segment(text: &str) -> Result<String> {
    match text {
        "" | "." | ".." => Err(Error::new(format!("{text:?} is not a usable name or ID"))),
        _ => Ok(utf8_percent_encode(text, ESCAPED).to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint() -> Endpoint {
        Endpoint::parse("https://api.example.com/v2/", "the endpoint").unwrap()
    }

    #[test]
    fn a_segment_stays_one_segment() {
        let url = endpoint().join(&["project", "../a/b?c#d%2e\n:go"]).unwrap();
        assert_eq!(url.path(), "/v2/project/..%2Fa%2Fb%3Fc%23d%252e%0A%3Ago");
        assert_eq!((url.query(), url.fragment()), (None, None));
        for text in ["", ".", ".."] {
            assert!(endpoint().join(&["project", text]).is_err(), "{text:?}");
        }
    }

    #[test]
    fn plain_http_is_for_loopback_only() {
        for url in ["http://127.0.0.1:80", "http://localhost:1/x", "http://[::1]:9"] {
            assert!(Endpoint::parse(url, "it").is_ok(), "{url}");
        }
        for url in ["http://example.com", "http://localhost.example.com", "https://a:b@c", "x"] {
            assert!(Endpoint::parse(url, "it").is_err(), "{url}");
        }
    }

    #[test]
    fn links_are_followed_on_the_same_origin_only() {
        assert!(endpoint().follow("https://api.example.com/next?page=2").is_ok());
        for link in ["https://example.com/", "http://api.example.com/", "//api.example.com:8/"] {
            assert!(endpoint().follow(link).is_err(), "{link}");
        }
    }
}
