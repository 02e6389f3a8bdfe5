//! A gate's checks of URLs and of Prometheus. Each is one request: a retry would hide a failure.

use http::{HeaderMap, HeaderName};
use regex::bytes::Regex;
use serde_json::Value as Json;
use url::Url;

use super::health::Health;
use super::model::{GateHttp, GatePrometheus, Headers};
use crate::json::{entries, items, text};
use crate::net::{Http, read_answer, secret_header};
use crate::operation::{Error, ErrorKind, Operation, Result, redact};

const QUERY_PATH: &str = "/api/v1/query";
const LONGEST_QUOTE: usize = 200;

pub async fn page(op: &Operation, http: &Http, check: &GateHttp) -> Result<Health> {
    let url = parse(&check.url)?;
    // The query is left out of messages, because it can hold a token.
    let place = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let answer = op.interruptible(get(http, url, &check.headers)).await??;
    let status = answer.status();
    if !check.status.map_or(status.is_success(), |wanted| wanted == u32::from(status.as_u16())) {
        let wanted = check.status.map_or("2xx".to_owned(), |wanted| wanted.to_string());
        return Ok(Health::Unhealthy(format!("{place} answers {}, not {wanted}", status.as_u16())));
    }
    let Some(pattern) = &check.body_matches else { return Ok(Health::Healthy) };
    let pattern =
        Regex::new(pattern).map_err(|_| Error::new("`bodyMatches` is no regular expression"))?;
    Ok(match pattern.is_match(&body_of(op, answer).await?) {
        true => Health::Healthy,
        false => Health::Unhealthy(format!("the body of {place} does not match `bodyMatches`")),
    })
}

pub async fn query(op: &Operation, http: &Http, check: &GatePrometheus) -> Result<Health> {
    let mut url = parse(&check.url)?;
    let base = url.path().trim_end_matches('/').trim_end_matches(QUERY_PATH).to_owned();
    url.set_path(&format!("{base}{QUERY_PATH}"));
    url.query_pairs_mut().append_pair("query", &check.query);
    let answer = op.interruptible(get(http, url, &check.headers)).await??;
    let status = answer.status().as_u16();
    let body: Json = serde_json::from_slice(&body_of(op, answer).await?).unwrap_or_default();
    if body["errorType"] == "bad_data" {
        let said = redact::quote(text(&body["error"]), LONGEST_QUOTE);
        return Err(Error::new(format!("Prometheus refuses the query: {said}")));
    }
    if body["status"] != "success" {
        return Ok(Health::Unhealthy(format!("the server answers {status}, without a result")));
    }

    let samples = samples(&body["data"]);
    if samples.is_empty() {
        return Ok(Health::Unhealthy("the query gives no data".to_owned()));
    }
    let fault = |(series, value): (String, f64)| match (check.min, check.max) {
        _ if value.is_nan() => Some(format!("{series} is not a number")),
        (Some(min), _) if value < min => Some(format!("{series} is {value}, below {min}")),
        (_, Some(max)) if value > max => Some(format!("{series} is {value}, above {max}")),
        _ => None,
    };
    Ok(Health::unless(samples.into_iter().filter_map(fault).collect()))
}

/// Every value of a scalar, a vector or a matrix, each with the name of its series.
fn samples(data: &Json) -> Vec<(String, f64)> {
    let number = |sample: &Json| text(&sample[1]).parse().unwrap_or(f64::NAN);
    if matches!(text(&data["resultType"]), "scalar" | "string") {
        return vec![("the result".to_owned(), number(&data["result"]))];
    }
    let samples = items(&data["result"]).iter().flat_map(|series| {
        let labels = entries(&series["metric"]).map(|(name, value)| format!("{name}={value}"));
        let name = match labels.collect::<Vec<_>>().join(",") {
            none if none.is_empty() => "the result".to_owned(),
            labels => format!("{{{}}}", redact::quote(&labels, LONGEST_QUOTE)),
        };
        let values = series["values"]
            .as_array()
            .map_or(std::slice::from_ref(&series["value"]), Vec::as_slice);
        values.iter().map(move |sample| (name.clone(), number(sample)))
    });
    samples.collect()
}

fn parse(url: &str) -> Result<Url> {
    Url::parse(url.trim()).map_err(|error| Error::new(format!("`url` is not a URL: {error}")))
}

async fn get(http: &Http, url: Url, given: &Option<Headers>) -> Result<reqwest::Response> {
    let mut headers = HeaderMap::new();
    for (name, value) in given.iter().flatten() {
        let name =
            HeaderName::try_from(name).map_err(|_| Error::new("a header's name is not valid"))?;
        headers.try_insert(name, secret_header("", value)?).map_err(|it| Error::from_cause(&it))?;
    }
    let origin = url.origin().ascii_serialization();
    http.client()?.get(url).headers(headers).send().await.map_err(|error| {
        let error = Error::from_cause(&error.without_url()).with_kind(ErrorKind::Passing);
        error.during(format!("{origin} does not answer"))
    })
}

async fn body_of(op: &Operation, answer: reqwest::Response) -> Result<Vec<u8>> {
    op.interruptible(read_answer(reqwest::Body::from(answer))).await?
}
