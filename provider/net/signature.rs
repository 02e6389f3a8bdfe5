//! AWS's Signature Version 4, which Outscale's API takes too.

use std::collections::BTreeMap;

use hmac::{Hmac, Mac};
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use url::Url;

use crate::operation::{Error, Result};

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

pub struct Signer<'a> {
    pub access_key: &'a str,
    pub secret_key: &'a str,
    pub region: &'a str,
    pub service: &'a str,
}

impl Signer<'_> {
    /// The headers of a POST of `body` at the time `now`: the `given` ones, which have lower-case
    /// names, and those that sign it. The query of `url` must be sorted.
    pub fn sign_post(
        &self,
        url: &Url,
        given: &[(&'static str, &str)],
        body: &str,
        now: Timestamp,
    ) -> Result<BTreeMap<&'static str, String>> {
        let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
        let own = [("host", url.authority()), ("x-amz-date", &time)];
        let mut headers: BTreeMap<_, _> =
            given.iter().chain(&own).map(|(name, value)| (*name, (*value).to_owned())).collect();
        let names = headers.keys().copied().collect::<Vec<_>>().join(";");
        let lines: String =
            headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
        let (path, query) = (url.path(), url.query().unwrap_or_default());
        let request = format!("POST\n{path}\n{query}\n{lines}\n{names}\n{}", digest(body));

        let day = now.strftime("%Y%m%d").to_string();
        let scope = [&day, self.region, self.service, "aws4_request"];
        let scope_text = scope.join("/");
        let statement = format!("{ALGORITHM}\n{time}\n{scope_text}\n{}", digest(&request));
        // Each part of the scope narrows the key, and the last key signs the statement.
        let mut key = format!("AWS4{}", self.secret_key).into_bytes();
        for part in scope.into_iter().chain([statement.as_str()]) {
            let mac = Hmac::<Sha256>::new_from_slice(&key).map_err(|_| Error::bug())?;
            key = mac.chain_update(part).finalize().into_bytes().to_vec();
        }
        let (access_key, signature) = (self.access_key, hex::encode(key));
        let proof = format!(
            "{ALGORITHM} Credential={access_key}/{scope_text}, SignedHeaders={names}, \
             Signature={signature}"
        );
        headers.insert("authorization", proof);
        Ok(headers)
    }
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The case `post-vanilla` of AWS's published test suite.
    #[test]
    fn the_signature_is_the_one_that_aws_expects() {
        let signer = Signer {
            access_key: "AKIDEXAMPLE",
            secret_key: "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY",
            region: "us-east-1",
            service: "service",
        };
        let url = "https://example.amazonaws.com/".parse().unwrap();
        let headers = signer.sign_post(&url, &[], "", "2015-08-30T12:36:00Z".parse().unwrap());
        let signature = "5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b";
        assert!(headers.unwrap()["authorization"].ends_with(signature));
    }
}
