//! Who may call: the two accounts, their one-time codes, and the main API's signatures.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use hmac::{Hmac, Mac};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::message::{Request, Response};
use crate::platforms::new_id;

pub struct User {
    pub access_key: &'static str,
    pub secret_key: &'static str,
    login: &'static str,
}

/// The owner of each account. The sandbox's variables name the first.
pub const USERS: [User; 2] = [
    User {
        access_key: "SANDBOXOKSACCESSKEY1",
        secret_key: "SANDBOXOKSSECRETKEY4D1F0B7C92E6A8350C7B1",
        login: "sandbox@example.com:sandbox-oks-password",
    },
    User {
        access_key: "SANDBOXOKSACCESSKEY2",
        secret_key: "SANDBOXOKSSECRETKEY9A3E5C1D07B48F26E1D42",
        login: "other@example.com:sandbox-oks-password",
    },
];

/// The position in [`USERS`] of whoever has sent their keys or their login.
pub fn caller(request: &Request) -> Option<usize> {
    USERS.iter().position(|user| match (request.header("accesskey"), request.header("secretkey")) {
        (None, None) => {
            let basic = format!("Basic {}", BASE64_STANDARD.encode(user.login));
            request.header("authorization") == Some(&basic)
        }
        keys => keys == (Some(user.access_key), Some(user.secret_key)),
    })
}

/// As [`caller`], for the main API, which takes a Signature Version 4 in place of the keys.
pub fn signer(request: &Request) -> Option<usize> {
    let Some(proof) = request.header("authorization")?.strip_prefix("AWS4-HMAC-SHA256 ") else {
        return caller(request);
    };
    let part = |name| proof.split(',').find_map(|part| part.trim().strip_prefix(name));
    let (access_key, scope) = part("Credential=")?.split_once('/')?;
    let (names, signature) = (part("SignedHeaders=")?, part("Signature=")?);
    let at = USERS.iter().position(|user| user.access_key == access_key)?;

    let mut lines = vec![request.method().to_owned(), request.path().to_owned(), String::new()];
    for name in names.split(';') {
        lines.push(format!("{name}:{}", request.header(name)?));
    }
    lines.extend([String::new(), names.to_owned(), hex::encode(Sha256::digest(&request.body))]);
    let hash = hex::encode(Sha256::digest(lines.join("\n")));
    let signed = ["AWS4-HMAC-SHA256", request.header("x-amz-date")?, scope, &hash].join("\n");
    let first_key = format!("AWS4{}", USERS[at].secret_key).into_bytes();
    let expected = scope.split('/').chain([&*signed]).try_fold(first_key, |key, text| {
        let mac = Hmac::<Sha256>::new_from_slice(&key).ok()?;
        Some(mac.chain_update(text).finalize().into_bytes().to_vec())
    })?;
    (hex::encode(expected) == signature).then_some(at)
}

/// The tokens that the first account has been given for one-time codes.
#[derive(Default)]
pub struct Sessions {
    issued: HashSet<[String; 2]>,
    used_codes: HashSet<String>,
}

impl Sessions {
    /// Gives the caller, and the tokens to answer with. `code` is what the account asks for.
    pub fn admit(
        &mut self,
        request: &Request,
        code: Option<&str>,
    ) -> Result<(usize, Option<[String; 2]>), Response> {
        if let (Some(access), Some(refresh)) =
            (request.header("accesstoken"), request.header("refreshtoken"))
        {
            let is_known = self.issued.contains(&[access.to_owned(), refresh.to_owned()]);
            return is_known
                .then_some((0, None))
                .ok_or_else(|| Response::message(401, "Unauthorized: Invalid JWT."));
        }
        let caller =
            caller(request).ok_or_else(|| Response::message(401, "Invalid credentials"))?;
        let Some(code) = code.filter(|_| caller == 0) else { return Ok((caller, None)) };
        if request.header("x-otp-code") != Some(code) || !self.used_codes.insert(code.to_owned()) {
            return Err(Response::json(
                401,
                json!({ "message": "OTP required", "otp_required": true }),
            ));
        }
        let tokens = [new_id(), new_id()];
        self.issued.insert(tokens.clone());
        Ok((caller, Some(tokens)))
    }
}
