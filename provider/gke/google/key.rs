//! A service account's key signs its own access token, without any request (Google's AIP-4111).

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value as Json, json};

use super::credentials_file::{AS_WRITTEN, required};
use super::tokens::{LIFETIME, Source};
use crate::net::Token;
use crate::operation::{Error, Operation, Result};

/// Google refuses a token from the future, and our clock may be ahead of Google's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(10);

pub struct Key {
    pub file: Json,
    pub scopes: Vec<String>,
}

#[async_trait]
impl Source for Key {
    async fn token(&self, _: &Operation) -> Result<Token> {
        let account = required(&self.file, "client_email")?;
        let kid = Some(required(&self.file, "private_key_id")?.to_owned());
        let header = Header { kid, ..Header::new(Algorithm::RS256) };
        let issued_at = Timestamp::now() - CLOCK_SKEW;
        let expires_at = issued_at + LIFETIME;
        let claims = json!({
            "iss": account,
            "sub": account,
            "scope": self.scopes.join(" "),
            "iat": issued_at.as_second(),
            "exp": expires_at.as_second(),
        });
        let secret = EncodingKey::from_rsa_pem(required(&self.file, "private_key")?.as_bytes())
            .and_then(|key| jsonwebtoken::encode(&header, &claims, &key))
            .map_err(|_| {
                Error::new("the credentials' `private_key` is not an RSA key in PEM")
                    .with_hint(AS_WRITTEN)
            })?;
        Ok(Token { secret, expires_at })
    }
}
