//! Signs a client assertion with a certificate.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine as _};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use p12_keystore::KeyStore;
use serde_json::json;
use sha1::{Digest, Sha1};
use url::Url;

use super::sources::read_file;
use crate::azure::settings::Settings;
use crate::machine::as_text;
use crate::operation::{Error, Result};

const LIFETIME_SECONDS: i64 = 600;

pub fn assertion(settings: &Settings, client_id: &str, token_url: &Url) -> Result<String> {
    let bundle = match &settings.client_certificate {
        Some(text) => from_base64(text).ok_or_else(|| unusable("is not in base64"))?,
        None => read_file(settings.client_certificate_path.as_deref().unwrap_or_default())?,
    };
    let password = settings.client_certificate_password.as_deref().unwrap_or_default();
    let (certificate, key) = match as_text(&bundle) {
        Some(text) => from_pem(&text)?,
        None => from_pkcs12(&bundle, password)?,
    };
    let mut header = Header::new(Algorithm::RS256);
    header.x5t = Some(BASE64_URL_SAFE_NO_PAD.encode(Sha1::digest(certificate)));
    let now = jiff::Timestamp::now().as_second();
    let claims = json!({
        "iss": client_id,
        "sub": client_id,
        "aud": token_url.as_str(),
        "jti": uuid::Uuid::new_v4().to_string(),
        "nbf": now,
        "exp": now + LIFETIME_SECONDS,
    });
    EncodingKey::from_rsa_pem(key.as_bytes())
        .and_then(|key| jsonwebtoken::encode(&header, &claims, &key))
        .map_err(|_| unusable("must have an RSA key of 2048 bits or more"))
}

/// The certificate in DER and its key in PEM.
type Pair = (Vec<u8>, String);

fn from_pkcs12(bundle: &[u8], password: &str) -> Result<Pair> {
    let store = KeyStore::from_pkcs12(bundle, password).map_err(|error| {
        unusable(&format!("cannot be opened as PKCS#12: {error}"))
            .with_hint("Check `clientCertificatePassword`.")
    })?;
    let pair = store.private_key_chain().and_then(|(_, chain)| {
        Some((chain.chain().first()?.as_der().to_vec(), to_pem("PRIVATE KEY", chain.key())))
    });
    pair.ok_or_else(|| unusable("comes without its private key"))
}

fn from_pem(text: &str) -> Result<Pair> {
    let block = |label: &str| {
        let (_, rest) = text.split_once(&format!("-----BEGIN {label}-----"))?;
        from_base64(rest.split_once("-----END")?.0)
    };
    let labels = ["PRIVATE KEY", "RSA PRIVATE KEY"];
    let key = labels.into_iter().find_map(|label| Some(to_pem(label, &block(label)?)));
    block("CERTIFICATE").zip(key).ok_or_else(|| {
        unusable("must be PKCS#12, or PEM with a certificate and an unencrypted private key")
    })
}

fn to_pem(label: &str, der: &[u8]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64_STANDARD.encode(der))
}

/// `base64` wraps its lines unless told not to.
fn from_base64(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).ok()
}

fn unusable(why: &str) -> Error {
    Error::new(format!("the client certificate {why}"))
}
