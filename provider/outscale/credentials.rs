//! The two kinds of credentials, and reading them from one place.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::HeaderMap;

use crate::machine::given;
use crate::net::secret_header;
use crate::operation::{Error, Result, redact};

#[derive(Clone, PartialEq)]
#[cfg_attr(test, derive(Debug))]
pub enum Credentials {
    Keys { access: String, secret: String },
    Login { login: String, password: String },
}

impl Credentials {
    /// The headers with which OKS takes them.
    pub fn headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        match self {
            Self::Keys { access, secret } => {
                headers.insert("accesskey", secret_header("", access)?);
                headers.insert("secretkey", secret_header("", secret)?);
            }
            Self::Login { login, password } => {
                redact::mask(password);
                let both = BASE64_STANDARD.encode(format!("{login}:{password}"));
                headers.insert(http::header::AUTHORIZATION, secret_header("Basic ", &both)?);
            }
        }
        Ok(headers)
    }
}

/// The credentials in one place, given as access key, secret key, login and password.
/// Half a pair is an error, because the other half would come from another account.
pub fn pair(
    place: &str,
    names: [&str; 4],
    values: [Option<String>; 4],
) -> Result<Option<Credentials>> {
    let half = |set: usize, unset: usize| {
        Err(Error::new(format!("{place} has `{}` but no `{}`", names[set], names[unset]))
            .with_hint("Set both there, or neither: a pair is never mixed from two places."))
    };
    match values.map(|value| given(value.as_deref()).map(str::to_owned)) {
        [Some(access), Some(secret), ..] => Ok(Some(Credentials::Keys { access, secret })),
        [Some(_), None, ..] => half(0, 1),
        [None, Some(_), ..] => half(1, 0),
        [.., Some(login), Some(password)] => Ok(Some(Credentials::Login { login, password })),
        [.., Some(_), None] => half(2, 3),
        [.., None, Some(_)] => half(3, 2),
        [.., None, None] => Ok(None),
    }
}
