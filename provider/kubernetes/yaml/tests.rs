use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::{read, write};

fn values(text: &str) -> Vec<Json> {
    read(text).unwrap().into_iter().map(|document| document.value.unpack()).collect()
}

fn refusal(text: &str) -> String {
    read(text).unwrap_err().to_string()
}

#[test]
fn unquoted_scalars_follow_version_1_1() {
    let cases = [
        ("[y, Yes, ON, n, off, yEs, 'yes']", json!([true, true, true, false, false, "yEs", "yes"])),
        ("[0644, 0o644, 0x1F, 0b11, 1_000, +1, 089]", json!([420, 420, 31, 3, 1000, 1, 89])),
        ("[1e3, 1.0, 1.10, .5, 9223372036854775807]", json!([1000, 1, 1.1, 0.5, i64::MAX])),
        (
            "[12:30, 2001-01-01, 1e400, 0o8, -inf]",
            json!(["12:30", "2001-01-01", "1e400", "0o8", "-inf"]),
        ),
        ("[~, Null, !!str 1, !!int '3', !!binary aGk=]", json!([null, null, "1", 3, "hi"])),
        ("{on: 1, 80: 2, a: 3, a: 4}", json!({ "true": 1, "80": 2, "a": 4 })),
        ("{a: 1, <<: [{a: 2, b: 1}, {b: 2, c: 3}], c: 9}", json!({ "a": 2, "b": 1, "c": 9 })),
    ];
    for (text, expected) in cases {
        assert_eq!(values(text), [expected], "{text}");
    }
}

#[test]
fn documents_know_their_line_and_empty_ones_are_dropped() {
    let lines = |text| read(text).unwrap().iter().map(|each| each.line).collect::<Vec<_>>();
    assert_eq!(lines("\u{feff}---\r\n# none\r\n---\r\na: 1\r\n---\r\n\u{feff}b: 2\r\n---"), [4, 6]);
    assert_eq!(lines("\n{\n\t\"a\": 1\n}\n{\"b\": \"\\ud83d\\ude00\"}"), [2, 5]);
}

#[test]
fn a_mistake_is_named_by_its_line_and_not_quoted() {
    for text in
        ["a: 1\nb: hunter2: x", "a: 1\nb: *hunter2", "a: 1\nb: {{ hunter2 }}", "a: &a\n  - *a"]
    {
        let said = refusal(text);
        assert!(said.starts_with("line 2: ") && !said.contains("hunter2"), "{text}: {said}");
    }
    assert!(refusal("a:\u{a0}1\nb: 2").ends_with("(line 1 has a non-breaking space)"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = |open: &str, close: &str, depth| open.repeat(depth) + "1" + &close.repeat(depth);
    for (open, close) in [("[", "]"), ("{\"a\":", "}"), ("- ", "")] {
        assert!(read(&nested(open, close, 100)).is_ok(), "{open}");
        assert!(refusal(&nested(open, close, 101)).contains("100 levels"), "{open}");
        assert!(refusal(&nested(open, close, 100_000)).contains("limit"), "{open}");
    }
    let deepened =
        format!("a: &a {}\nb: {}", nested("[", "]", 60), nested("[", "]", 60).replace('1', "*a"));
    assert!(refusal(&deepened).contains("100 levels"));

    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    let laughs: String =
        std::iter::once("a0: &a0 x\n".to_owned()).chain((1..30).map(level)).collect();
    assert!(refusal(&laughs).starts_with("line 7: aliases expand past"));
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(100));
    assert!(refusal(&long).contains("aliases expand past"));
    assert!(refusal(&"#".repeat((32 << 20) + 1)).contains("32 MiB"));
    let anchored = "&a [".repeat(90) + &"x".repeat(400_000) + &"]".repeat(90);
    assert!(refusal(&anchored).contains("anchors hold more"));
}

fn any_text() -> impl Strategy<Value = String> {
    prop_oneof![any::<String>(), "[a-c0-9 \n:#<~.\\-]{0,8}", "yes|No|null|0644|1e3|<<|\\.inf|---"]
}

fn any_json() -> impl Strategy<Value = Json> {
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        any::<i32>().prop_map(|whole| Json::from(f64::from(whole) + 0.25)),
        any_text().prop_map(Json::from),
    ];
    scalar.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((any_text(), inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(crate::resource::tests::arbitrary::config(256))]

    #[test]
    fn what_is_written_reads_back(first in any_json(), second in any_json()) {
        let documents = [json!({ "a": first }), json!([second])];
        prop_assert_eq!(values(&write(&documents)), documents);
    }

    #[test]
    fn json_reads_as_itself(value in any_json()) {
        let document = json!({ "a": value });
        prop_assert_eq!(values(&format!("{document:#}")), [document]);
    }

    #[test]
    fn a_refusal_points_into_the_text(text in "[a1 \n\t:,&*!<|>'\"#\\[\\]{}?\\-]{0,40}") {
        if let Err(malformed) = read(&text) {
            prop_assert!((1..=text.split('\n').count() + 1).contains(&malformed.line));
        }
    }
}
