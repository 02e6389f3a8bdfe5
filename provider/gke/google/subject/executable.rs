//! A program that prints the token, by the protocol that Google's libraries share.

use std::time::Duration;

use serde_json::Value as Json;

use crate::gke::google::credentials_file::required;
use crate::json::text;
use crate::machine::{read_text, tidy, variable};
use crate::net::sign_in_helper;
use crate::operation::{Error, Operation, Result, redact};

const CONSENT: &str = "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES";
const DEFAULT_TIMEOUT_MILLIS: u64 = 30_000;

pub async fn token(op: &Operation, file: &Json) -> Result<String> {
    if variable(CONSENT).as_deref() != Some("1") {
        return Err(Error::new("the credentials name a program to run")
            .with_hint(format!("If you trust it, set {CONSENT} to 1.")));
    }
    let executable = &file["credential_source"]["executable"];
    let output_file = executable["output_file"].as_str();
    let saved = output_file.and_then(|path| read_text(path).ok());
    if let Some(Ok(token)) = saved.as_deref().map(token_in) {
        return Ok(token);
    }

    let mut words = required(executable, "command")?.split_whitespace();
    let program = words.next().unwrap_or_default();
    let mut command = sign_in_helper(program);
    command.args(words).envs([
        ("GOOGLE_EXTERNAL_ACCOUNT_AUDIENCE", text(&file["audience"])),
        ("GOOGLE_EXTERNAL_ACCOUNT_TOKEN_TYPE", text(&file["subject_token_type"])),
        ("GOOGLE_EXTERNAL_ACCOUNT_INTERACTIVE", "0"),
    ]);
    command.envs(output_file.map(|path| ("GOOGLE_EXTERNAL_ACCOUNT_OUTPUT_FILE", path)));
    let millis = executable["timeout_millis"].as_u64().unwrap_or(DEFAULT_TIMEOUT_MILLIS);
    let running = tokio::time::timeout(Duration::from_millis(millis), command.output());
    let failed = |why: String| Error::new(format!("{program} {why}"));
    let output = op
        .interruptible(running)
        .await?
        .map_err(|_| failed(format!("did not end within {millis} ms")))?
        .map_err(|error| failed(format!("cannot be run: {error}")))?;
    token_in(&String::from_utf8_lossy(&output.stdout)).map_err(|why| {
        let said = format!("{why} {}", String::from_utf8_lossy(&output.stderr));
        failed(format!("gave no token: {}", redact::quote(said.trim(), 1000)))
    })
}

fn token_in(output: &str) -> Result<String, String> {
    let answer: Json = serde_json::from_str(tidy(output)).unwrap_or_default();
    let now = jiff::Timestamp::now().as_second();
    match answer["id_token"].as_str().or(answer["saml_response"].as_str()) {
        Some(_) if answer["expiration_time"].as_i64().is_some_and(|at| at <= now) => {
            Err("it has expired.".to_owned())
        }
        Some(token) if answer["success"] == true => Ok(token.to_owned()),
        _ => Err(answer["message"].as_str().unwrap_or("its output holds none.").to_owned()),
    }
}
