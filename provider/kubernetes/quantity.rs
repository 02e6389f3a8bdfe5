//! Resource quantities, in which `1000m` is `1` and `1024Mi` is `1Gi`.

const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/// The amount in billionths, which is the finest that Kubernetes keeps. `None` if it is not exact.
pub fn nanos(quantity: &str) -> Option<i128> {
    let end = quantity.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(quantity.len());
    let (number, suffix) = quantity.split_at(end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let mut digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let position = |suffixes: &[&str]| suffixes.iter().position(|each| *each == suffix);
    let exponent = match (position(&BINARY), position(&DECIMAL)) {
        (Some(at), _) => {
            digits = digits.checked_mul(1024 << (10 * at))?;
            9
        }
        (_, Some(at)) => 3 * at as i64,
        _ => i64::from(suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?) + 9,
    };
    let exponent = exponent - fraction.len() as i64;
    let scale = 10_i128.checked_pow(exponent.unsigned_abs().try_into().ok()?)?;
    if exponent >= 0 {
        digits.checked_mul(scale)
    } else {
        (digits % scale == 0).then(|| digits / scale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_amount_are_equal() {
        let pairs =
            [("0.5", "500m"), ("1000m", "1"), ("1.5Gi", "1536Mi"), ("1e6", "1M"), ("1Ki", "1024")];
        for (one, other) in pairs {
            assert!(nanos(one).is_some() && nanos(one) == nanos(other), "{one} and {other}");
        }
        assert_ne!(nanos("1G"), nanos("1Gi"));
        for text in ["", "m", "1x", "1.2.3", "1e99", "0.1n"] {
            assert_eq!(nanos(text), None, "{text}");
        }
    }
}
