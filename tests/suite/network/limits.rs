//! The limit on an answer's size, and the retry policy.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use super::*;

const TOO_LARGE: &str = "larger than the limit of 64 MiB";

/// The origin of a server whose every answer goes on for as long as it is read.
fn endless_server() -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || answer_endlessly(stream));
        }
    });
    origin
}

fn answer_endlessly(mut stream: TcpStream) -> std::io::Result<()> {
    stream.read_exact(&mut [0])?;
    stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    loop {
        stream.write_all(&[b' '; 1 << 16])?;
    }
}

#[test]
fn an_endless_answer_of_an_api_is_an_error() {
    let origin = endless_server();
    for cloud in CLOUDS {
        let (sandbox, mut resource) = cloud.start();
        resource.plugin = cloud.plugin_at(&sandbox, &origin);
        resource.refresh().unwrap_err().mentions(&[TOO_LARGE]);
    }
}

#[test]
fn an_outage_that_outlasts_the_quick_retries_is_sat_out_by_reads_and_writes() {
    at_once(CLOUDS, |cloud| {
        let sandbox = Sandbox::without_kubernetes(&[cloud.module]);
        let mut command = sandbox.plugin_command();
        let patient = Plugin::launch(command.env_remove("FLOTILLA_RETRY_SECONDS"), json!({}));
        for (role, times) in [("read", 5), ("write", 4)] {
            sandbox.fault(
                json!({ "role": role, "effect": "failBefore", "status": 502, "times": times }),
            );
        }
        patient.resource(cloud.token, "it").created((cloud.inputs)());
        assert_eq!(sandbox.objects().len(), 1);
    });
}

#[test]
fn a_503_is_not_asked_again_before_its_retry_after() {
    let [azure, ..] = CLOUDS;
    let (sandbox, _) = azure.start();
    let asked_at = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let log = asked_at.clone();
    let stub = harness::Stub::start(move |_, _, _| {
        let mut log = log.lock().unwrap();
        log.push(std::time::Instant::now());
        match log.len() {
            1 => json!({ "status": 503, "headers": { "retry-after": "2" } }),
            _ => json!({ "status": 200, "body": { "value": [] } }),
        }
    });
    assert_eq!(azure.plugin_at(&sandbox, &stub.origin).list(azure.token, json!({})), Ok(vec![]));
    let asked_at = asked_at.lock().unwrap();
    assert!((asked_at[1] - asked_at[0]).as_secs() >= 2);
}

#[test]
fn an_endless_answer_to_a_sign_in_is_an_error() {
    let (origin, sandbox) = (endless_server(), Sandbox::without_kubernetes(&["azure", "gke"]));
    let file = |kind: &str, patch: Json| {
        let file =
            sandbox.control("GET", &format!("/platforms/gke/credentials/{kind}"), Json::Null);
        json!({ "google": { "credentials": harness::values::merged(&file, &patch).to_string() } })
    };
    let github =
        json!({ "useOidc": true, "oidcRequestUrl": origin, "oidcRequestToken": "job-token" });
    for config in [
        json!({ "azure": { "authorityHost": origin, "clientSecret": "any-secret" } }),
        json!({ "azure": { "useMsi": true, "msiEndpoint": origin } }),
        json!({ "azure": github }),
        file("authorized_user", json!({ "token_uri": origin })),
        file("external_account", json!({ "token_url": origin })),
        file("external_account", json!({ "credential_source": { "url": origin } })),
        // With no credentials, the metadata server is asked.
        json!({ "google": {} }),
    ] {
        let mut command = sandbox.plugin_command();
        for name in
            ["ARM_CLIENT_SECRET", "GOOGLE_OAUTH_ACCESS_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS"]
        {
            command.env_remove(name);
        }
        command.env("GCE_METADATA_HOST", origin.trim_start_matches("http://"));
        let token = if config["azure"].is_object() { "azure:Fleet" } else { "gke:AzureClient" };
        let failure = Plugin::launch(&mut command, config).list(token, json!({})).unwrap_err();
        failure.mentions(&["signing in", TOO_LARGE]);
    }
}
