//! Rule 53, our own: a name or an ID cannot change the URL or the headers that carry it.

use std::collections::BTreeSet;

use harness::{Exchange, Plugin, Sandbox, State};
use regex::Regex;
use serde_json::json;

use crate::cases::{Site, Verb};

/// Each has `zq` before a character that means something in HTTP, and `zr` after it.
const AWKWARD: [&str; 5] = ["zq/../zr", "zq?zr=1", "zq#zr", "zq%2Fzr", "zq\r\nzr: 1"];

fn assert_intact(text: &str, what: &str, requests: &[Exchange]) {
    for request in requests {
        let line = request.line();
        let mut names = request.query.keys().chain(request.headers.keys());
        assert!(!names.any(|name| name == "zr"), "{text:?} in {what} added a field to {line}");
        assert_ne!(request.platform, "elsewhere", "{text:?} in {what} changed the host");
        let segments = request.path.split('/').flat_map(|segment| {
            url::form_urlencoded::parse(segment.replace('=', "%3D").as_bytes()).into_owned().next()
        });
        for (segment, _) in segments {
            let is_whole =
                segment.contains(text) || !(segment.contains("zq") || segment.starts_with("zr"));
            assert!(is_whole, "{text:?} in {what} was taken apart in {line}");
        }
    }
}

pub fn an_id_stays_text(site: &Site) {
    let it = site.created();
    let id = it.import_id();
    for part in Regex::new(r"[^,/]+").unwrap().find_iter(&id) {
        let with = |text: &str| format!("{}{text}{}", &id[..part.start()], &id[part.end()..]);
        let requests_for = |text: &str| {
            let mark = site.sandbox.mark();
            let _found_or_refused = it.read(&State { id: with(text), ..State::default() });
            site.sandbox.requests_since(mark)
        };
        for text in AWKWARD {
            assert_intact(text, "an ID", &requests_for(text));
        }
        // `..` leaves no trace in a URL that it has changed, so it is compared with a harmless name.
        let lines = |text| requests_for(text).iter().map(Exchange::line).collect::<BTreeSet<_>>();
        let not_found = lines("zq");
        site.sandbox
            .fault(json!({ "path": "zq", "times": 0, "effect": "failBefore", "status": 400 }));
        let refused = lines("zq");
        site.sandbox.clear_faults();
        let expected = not_found.union(&refused).map(|line| line.replace("zq", "..")).collect();
        assert_eq!(lines("..").difference(&expected).next(), None, "reading {}", with(".."));
    }
}

/// Tries the inputs whose values a clean create puts into a URL.
pub fn an_input_stays_text(site: &Site) {
    let mark = site.sandbox.mark();
    let mut places = site.created().places();
    let requests = site.sandbox.requests_since(mark);
    let urls: String =
        requests.iter().map(|each| format!("{}/ {:?}", each.path, each.query)).collect();
    places.retain(|place| {
        let is_in_url =
            |text| [format!("/{text}/"), format!("{text:?}")].iter().any(|s| urls.contains(s));
        place.is_free_text() && place.value.as_str().is_some_and(is_in_url)
    });
    for (place, text) in places.iter().flat_map(|place| AWKWARD.map(|text| (place, text))) {
        let mark = site.sandbox.mark();
        let mut it = site.planned();
        it.inputs =
            place.set(&it.inputs, format!("{}{text}", place.value.as_str().unwrap()).into());
        let _created_or_refused = it.perform(Verb::Create);
        drop(it);
        assert_intact(text, &format!("`{}`", place.path), &site.sandbox.requests_since(mark));
    }
}

#[test]
fn a_setting_stays_text() {
    let sandbox = Sandbox::start(&["qovery", "azure", "gke"]);
    let plugin = Plugin::start(&sandbox);
    for (token, platform, setting) in [
        ("qovery:Organization", "qovery", "token"),
        ("azure:Fleet", "azure", "subscriptionId"),
        ("azure:Fleet", "azure", "tenantId"),
        ("gke:AzureCluster", "google", "project"),
        ("gke:AzureCluster", "google", "billingProject"),
        ("gke:AzureCluster", "google", "impersonateServiceAccount"),
    ] {
        for text in AWKWARD {
            let mut config = json!({ "google": { "userProjectOverride": true } });
            config[platform][setting] = text.into();
            plugin.configure(&config);
            let mark = sandbox.mark();
            let _listed_or_refused = plugin.list(token, json!({}));
            assert_intact(text, &format!("`{setting}`"), &sandbox.requests_since(mark));
        }
    }
    assert!(sandbox.mark() > 0, "no request was made");
}
