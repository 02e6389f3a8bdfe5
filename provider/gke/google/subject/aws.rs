//! On AWS the token is a signed request to `GetCallerIdentity`, which Google sends on.

use http::Method;
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use crate::gke::google::credentials_file::required;
use crate::json::text;
use crate::machine::variable;
use crate::net::{Endpoint, Http, Signer, TokenService, encode_segment};
use crate::operation::{Operation, Result, redact};

const VERIFICATION_URL: &str =
    "https://sts.{region}.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15";

pub async fn token(op: &Operation, http: &Http, file: &Json) -> Result<String> {
    let source = &file["credential_source"];
    let mut machine = Machine { op, http: http.without_proxies(), source, session: None };
    let region = match variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION")) {
        Some(region) => region,
        None => {
            let zone = machine.get("region_url", &[]).await?;
            zone.trim().trim_end_matches(char::is_alphabetic).to_owned()
        }
    };
    let keys = match variable("AWS_ACCESS_KEY_ID").zip(variable("AWS_SECRET_ACCESS_KEY")) {
        Some((id, secret)) => json!({
            "AccessKeyId": id, "SecretAccessKey": secret, "Token": variable("AWS_SESSION_TOKEN"),
        }),
        None => {
            let role = machine.get("url", &[]).await?;
            serde_json::from_str(&machine.get("url", &[role.trim()]).await?).unwrap_or_default()
        }
    };
    ["SecretAccessKey", "Token"].iter().for_each(|key| redact::mask(text(&keys[key])));

    let url = source["regional_cred_verification_url"].as_str().unwrap_or(VERIFICATION_URL);
    let url = url.replace("{region}", &encode_segment(&region)?);
    let endpoint = Endpoint::parse(&url, "`regional_cred_verification_url`")?;
    let mut headers = vec![("x-goog-cloud-target-resource", required(file, "audience")?)];
    headers.extend(keys["Token"].as_str().map(|token| ("x-amz-security-token", token)));
    let (access_key, secret_key) =
        (required(&keys, "AccessKeyId")?, required(&keys, "SecretAccessKey")?);
    let signer = Signer { access_key, secret_key, region: &region, service: "sts" };
    let headers = signer.sign_post(endpoint.url(), &headers, "", Timestamp::now())?;
    let headers = headers.into_iter().map(|(name, value)| {
        // Google's own libraries spell this header with a capital.
        json!({ "key": name.replace("authorization", "Authorization"), "value": value })
    });
    let request = json!({ "url": url, "method": "POST", "headers": headers.collect::<Json>() });
    encode_segment(&request.to_string())
}

/// The metadata service of an EC2 instance.
struct Machine<'a> {
    op: &'a Operation,
    http: Http,
    source: &'a Json,
    session: Option<String>,
}

impl Machine<'_> {
    /// What is at `path`, below the URL that `credential_source` has under `key`.
    async fn get(&mut self, key: &str, path: &[&str]) -> Result<String> {
        const SESSION_URL: &str = "imdsv2_session_token_url";
        let at = |key: &str| {
            let endpoint = Endpoint::of_metadata(required(self.source, key)?, key)?;
            TokenService::named("AWS's metadata service").at(&self.http, endpoint)
        };
        if self.session.is_none() && self.source[SESSION_URL].is_string() {
            let api = at(SESSION_URL)?;
            let request = api.request(Method::PUT, &[]).harmless();
            let request = request.header("x-aws-ec2-metadata-token-ttl-seconds", "300");
            self.session = Some(request.fetch_text(self.op).await?);
        }
        let api = at(key)?;
        let mut request = api.get(path);
        if let Some(session) = &self.session {
            request = request.header("x-aws-ec2-metadata-token", session.trim());
        }
        request.fetch_text(self.op).await
    }
}
