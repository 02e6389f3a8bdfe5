//! What an unquoted scalar means.

use serde_json::Value as Json;

const TRUE: [&str; 11] = ["y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"];
const FALSE: [&str; 11] =
    ["n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"];
const NULL: [&str; 5] = ["", "~", "null", "Null", "NULL"];
const NOT_FINITE: [&str; 6] = [".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN"];

/// `None` for infinity and not-a-number, which JSON cannot hold.
pub fn resolve(text: &str) -> Option<Json> {
    Some(match text {
        _ if TRUE.contains(&text) => true.into(),
        _ if FALSE.contains(&text) => false.into(),
        _ if NULL.contains(&text) => Json::Null,
        _ if NOT_FINITE.contains(&text.strip_prefix(['+', '-']).unwrap_or(text)) => return None,
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

fn number(text: &str) -> Option<Json> {
    let starts_well = text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    if !starts_well || text.starts_with("._") {
        return None;
    }
    let text = text.replace('_', "");
    integer(&text).or_else(|| text.parse().ok().filter(|n: &f64| n.is_finite()).map(from_float))
}

fn integer(text: &str) -> Option<Json> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let size =
        i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    let value = if text.starts_with('-') { -size } else { size };
    Some(i64::try_from(value).map_or_else(|_| (value as f64).into(), Json::from))
}

/// `1.0` is sent as `1`, so it fits an integer field.
pub fn from_float(number: f64) -> Json {
    let is_integer = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
    if is_integer { (number as i64).into() } else { number.into() }
}
