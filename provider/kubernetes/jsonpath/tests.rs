use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::Template;

fn render(path: &str, object: &Json) -> Result<String, String> {
    Template::parse(path)?.render(object)
}

fn sample() -> Json {
    json!({
        "labels": { "kubernetes.io/name": "web" },
        "status": { "ready": 2, "conditions": [
            { "type": "Ready", "status": "True", "age": 5, "why": "up" },
            { "type": "Stalled", "status": "False", "age": 50 },
        ]},
    })
}

#[test]
fn renders_as_kubectl_does() {
    let cases = [
        (" status.ready ", "2"),
        (".status.ready", "2"),
        ("{$.status.ready}/{.labels.*}", "2/web"),
        ("labels", r#"{"kubernetes.io/name":"web"}"#),
        (r"labels.kubernetes\.io/name", "web"),
        ("labels['kubernetes.io/name']", ""),
        ("status.missing[3].deeper", ""),
        ("status.conditions.0", ""),
        ("status.conditions[*].status", "True False"),
        ("status.conditions[-1]['type','age']", "Stalled 50"),
        ("status.conditions[1:].type", "Stalled"),
        ("..type", "Ready Stalled"),
        (r#"status.conditions[?(@.type=="Ready")].status"#, "True"),
        ("status.conditions[?(@.type != 'Ready')].status", "False"),
        ("status.conditions[?(@.age>=10)].type", "Stalled"),
        ("status.conditions[?(@.why)].type", "Ready"),
        ("status.conditions[?(@.type=='None')].status", ""),
        (
            r#"{range .status.conditions[*]}{.type}={.status}{"\n"}{end}"#,
            "Ready=True\nStalled=False\n",
        ),
    ];
    for (path, expected) in cases {
        assert_eq!(render(path, &sample()).as_deref(), Ok(expected), "{path}");
    }
}

#[test]
fn mistakes_are_errors() {
    let malformed =
        ["", "{.a", "a[", "a[x]", "a[::0]", "a[?(@.b==c)]", "a[?(@.b=='c'&&@.d)]", "{end}"];
    for path in malformed {
        assert!(Template::parse(path).is_err(), "{path}");
    }
    for path in ["status.conditions[2]", "status.ready[0]", "status.conditions[?(@.age=='5')]"] {
        assert!(Template::parse(path).unwrap().render(&sample()).is_err(), "{path}");
    }
}

#[test]
fn a_selection_cannot_grow_without_bound() {
    let doubling = format!("status{}", "['','']".repeat(20));
    assert_eq!(render(&doubling, &sample()), Err("it selects more than 10000 values".to_owned()));
    let nested = format!("{}{}", "{range ['','']}".repeat(20), "{end}".repeat(20));
    assert_eq!(render(&nested, &sample()), Err("its loops run more than 10000 times".to_owned()));
}

proptest! {
    #![proptest_config(crate::resource::tests::arbitrary::config(256))]

    #[test]
    fn an_escaped_key_finds_its_value(key in ".{1,12}", value in ".*") {
        let escaped: String = key.chars().flat_map(|c| ['\\', c]).collect();
        let object = json!({ "outer": { key: value } });
        prop_assert_eq!(render(&format!("{{.outer.{escaped}}}"), &object), Ok(value));
    }

    #[test]
    fn an_index_counts_from_either_end(length in 0..6_i64, at in -8..8_i64) {
        let found = render(&format!("list[{at}]"), &json!({ "list": Vec::from_iter(0..length) }));
        let expected = (-length..length).contains(&at).then(|| at.rem_euclid(length).to_string());
        prop_assert_eq!(found.ok(), expected);
    }

    #[test]
    fn a_filter_and_its_opposite_split_a_list(list in any::<[i8; 6]>(), bound in any::<i8>()) {
        let object = json!({ "list": list.map(|n| json!({ "n": n })) });
        for (operator, below) in [("<", true), (">=", false)] {
            let expected = list.iter().filter(|n| (**n < bound) == below).map(i8::to_string);
            let found = render(&format!("list[?(@.n{operator}{bound})].n"), &object);
            prop_assert_eq!(found, Ok(expected.collect::<Vec<_>>().join(" ")));
        }
    }

    #[test]
    fn braces_and_the_first_dot_are_optional(rest in r#"[a-z0-9.\[\]*?()@=<'":,\\é-]{0,20}"#) {
        let braced = render(&format!("{{.status{rest}}}"), &sample());
        prop_assert_eq!(&render(&format!("status{rest}"), &sample()), &braced);
        prop_assert_eq!(&render(&format!(".status{rest}"), &sample()), &braced);
    }
}
