//! Lets a client certificate of X.509 version 1 sign in, as it can with kubectl.
//!
//! `openssl x509 -req` makes those. rustls refuses them when it holds a certificate against its
//! key, and skips that check for a key that does not tell its public half. The server checks anyway.

use std::sync::Arc;

use rustls::crypto::{CryptoProvider, KeyProvider, aws_lc_rs};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{Signer, SigningKey};
use rustls::{SignatureAlgorithm, SignatureScheme};

/// kube takes no TLS settings but the process's default ones.
pub fn accept_any_certificate_version() {
    let provider = CryptoProvider { key_provider: &UncheckedKeys, ..aws_lc_rs::default_provider() };
    // Installing fails if a provider is installed already, which is fine.
    provider.install_default().ok();
}

#[derive(Debug)]
struct UncheckedKeys;

impl KeyProvider for UncheckedKeys {
    fn load_private_key(
        &self,
        key: PrivateKeyDer<'static>,
    ) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        Ok(Arc::new(UncheckedKey(aws_lc_rs::sign::any_supported_type(&key)?)))
    }
}

#[derive(Debug)]
struct UncheckedKey(Arc<dyn SigningKey>);

impl SigningKey for UncheckedKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        self.0.choose_scheme(offered)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}
