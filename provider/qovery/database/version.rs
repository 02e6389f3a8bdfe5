//! A database's version, which can only go up.

/// Only the numbers that both have count, so `8` and `8.0` are the same.
pub fn is_older(version: &str, than: &str) -> bool {
    let numbers = |text: &str| -> Vec<u32> {
        text.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect()
    };
    let mut pairs = numbers(version).into_iter().zip(numbers(than));
    pairs.find(|(a, b)| a != b).is_some_and(|(a, b)| a < b)
}

/// The message that refuses to take a database from `version` to an older one.
pub fn no_downgrade(version: &str) -> String {
    format!(
        "cannot go down: its data is in the format of {version}, which an older engine cannot \
         read. Set it to {version} or later, or restore a dump into another `Database`"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_the_numbers_that_both_have() {
        assert!(is_older("9.6", "13") && is_older("8.0", "8.4") && is_older("5.7", "8"));
        assert!(!is_older("8", "8.0") && !is_older("8.0", "8") && !is_older("17", "16.4"));
    }
}
