//! Holds request bodies against their schemas and OKS's rules for addresses.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, Ipv4Net};
use serde_json::Value as Json;

use super::refusal::{Refusal, refuse_if};
use crate::platforms::is_label;

/// The type of a field in a body.
#[derive(Clone, Copy)]
pub enum Type {
    Text,
    Name,
    Flag,
    Hour,
    WeekDay,
    Texts,
    TextMap,
    Object(Schema),
}

/// Field names and types. A final `!` marks a required field, and `?` one that may be null.
pub type Schema = &'static [(&'static str, Type)];

pub fn texts(json: &Json) -> Vec<&str> {
    json.as_array().into_iter().flatten().filter_map(Json::as_str).collect()
}

/// The fields of `body` that `schema` knows. OKS passes over any others.
pub fn parse(schema: Schema, body: &Json) -> Result<Json, Refusal> {
    parse_at(Type::Object(schema), body, &["body"])
}

fn parse_at(expected: Type, value: &Json, place: &[&str]) -> Result<Json, Refusal> {
    let fits = match (expected, value) {
        (Type::Object(schema), Json::Object(given)) => {
            let mut known = serde_json::Map::new();
            for (declared, expected) in schema {
                let name = declared.trim_end_matches(['!', '?']);
                let place = [place, &[name]].concat();
                let parsed = match given.get(name) {
                    None if declared.ends_with('!') => {
                        return Err(Refusal::malformed(&place, "Field required"));
                    }
                    None => continue,
                    Some(Json::Null) if declared.ends_with('?') => Json::Null,
                    Some(value) => parse_at(*expected, value, &place)?,
                };
                known.insert(name.to_owned(), parsed);
            }
            return Ok(known.into());
        }
        (Type::Text, Json::String(_)) | (Type::Flag, Json::Bool(_)) => true,
        (Type::Name, Json::String(name)) => {
            is_label(name, 40) && name.len() > 1 && name.starts_with(char::is_alphabetic)
        }
        (Type::Hour, _) => value.as_u64().is_some_and(|hour| hour < 24),
        (Type::WeekDay, Json::String(day)) => {
            ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"].contains(&day.as_str())
        }
        (Type::Texts, Json::Array(items)) => items.iter().all(Json::is_string),
        (Type::TextMap, Json::Object(entries)) => entries.values().all(Json::is_string),
        _ => false,
    };
    if fits { Ok(value.clone()) } else { Err(Refusal::malformed(place, "Input is not valid")) }
}

pub fn overlap(a: Ipv4Net, b: Ipv4Net) -> bool {
    a.contains(&b) || b.contains(&a)
}

fn is_rfc_1918(range: Ipv4Net) -> bool {
    range.network().is_private() && range.broadcast().is_private()
}

pub fn bad_cidr(cidr: &str, why: &str) -> Refusal {
    Refusal::new(422, format!("Invalid CIDR: '{cidr}' {why}"))
}

pub fn range(cidr: &str) -> Result<Ipv4Net, Refusal> {
    match cidr.parse() {
        Ok(IpNet::V4(range)) if range.addr() == range.network() => Ok(range),
        Ok(IpNet::V6(_)) => {
            Err(bad_cidr(cidr, "is not an IPv4 range. Only IPv4 CIDR blocks are supported."))
        }
        _ => Err(bad_cidr(cidr, "is not a valid CIDR block.")),
    }
}

/// A range for pods or services.
pub fn cluster_range(cidr: &str) -> Result<Ipv4Net, Refusal> {
    let (range, restricted) = (range(cidr)?, Ipv4Net::new_assert(Ipv4Addr::new(172, 31, 0, 0), 16));
    let why = match range.prefix_len() {
        _ if !is_rfc_1918(range) => "is not a private IP range as defined by RFC1918.".to_owned(),
        _ if overlap(range, restricted) => {
            format!("is not allowed as it belongs to the restricted subnet {restricted}.")
        }
        length @ 24.. => {
            format!("has a prefix length of /{length}. The minimal accepted prefix length is /23")
        }
        _ => return Ok(range),
    };
    Err(bad_cidr(cidr, &why))
}

/// An `admin_whitelist` as it is stored: sorted, and with bare addresses for single hosts.
pub fn whitelist(sources: &Json) -> Result<Json, Refusal> {
    let mut stored = Vec::new();
    for source in texts(sources) {
        let refused = |why: &str| Refusal::new(422, format!("{why}: {source}"));
        let range = match source.parse::<IpAddr>().map(IpNet::from).or_else(|_| source.parse()) {
            Ok(IpNet::V4(range)) if range.addr() == range.network() => range,
            Ok(IpNet::V4(_)) => return Err(refused("Invalid network address")),
            Ok(IpNet::V6(_)) => return Err(refused("IPv6 addresses are not allowed")),
            Err(_) => return Err(refused("Invalid cidr in the admin_whitelist")),
        };
        refuse_if(
            is_rfc_1918(range),
            422,
            format!("Private RFC1918 IPs are not allowed: {source}"),
        )?;
        refuse_if(
            range.addr().is_loopback(),
            422,
            format!("Loopback IPs are not allowed: {source}"),
        )?;
        stored.push(source.trim_end_matches("/32"));
    }
    stored.sort_unstable();
    Ok(stored.into())
}
