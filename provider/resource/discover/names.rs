//! Logical names that are also valid variable names in every language.

use std::collections::{HashMap, HashSet};

use heck::ToLowerCamelCase;

use super::Discovered;

/// Names each object after itself and its type, as in `webContainer`. Where that is not unique, its
/// parents' names go first, as in `stagingWebContainer`. A number is the last resort.
pub fn assign(objects: &mut [Discovered]) {
    let deepest = objects.iter().map(|each| each.lineage.len()).max().unwrap_or(0);
    let mut uses = HashMap::<_, usize>::new();
    for object in &*objects {
        let names: HashSet<_> = (1..=deepest).map(|depth| spell(object, depth)).collect();
        names.into_iter().for_each(|name| *uses.entry(name).or_default() += 1);
    }
    let mut taken = HashSet::new();
    for object in objects {
        let unique = (1..=deepest).map(|depth| spell(object, depth)).find(|name| uses[name] == 1);
        let stem = unique.unwrap_or_else(|| spell(object, 1));
        let mut numbered = [stem.clone()].into_iter().chain((2..).map(|n| format!("{stem}{n}")));
        // Names are compared without case, because some languages capitalise what others do not.
        object.logical_name =
            numbered.find(|name| taken.insert(name.to_lowercase())).unwrap_or(stem);
    }
}

fn spell(object: &Discovered, depth: usize) -> String {
    let kind = object.type_name();
    let names: Vec<_> = object.lineage.iter().take(depth).rev().map(String::as_str).collect();
    let words = names.join(" ").replace(|c: char| !c.is_ascii_alphanumeric(), " ");
    match words.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
        true => format!("{kind} {words}").to_lower_camel_case(),
        false => format!("{words} {kind}").to_lower_camel_case(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resource::{Existing, Value};

    #[test]
    fn names_are_as_short_as_uniqueness_allows() {
        let lineages =
            ["api/dev", "web/dev", "web/Prod EU", "2fa/dev", "日本/dev", "x/dev", "x/dev"];
        let mut objects = lineages.map(|lineage| Discovered {
            token: "flotilla:module:Job".into(),
            logical_name: String::new(),
            import_id: String::new(),
            write_only: Vec::new(),
            lineage: lineage.split('/').map(String::from).collect(),
            state: Existing { id: String::new(), inputs: Value::Null, outputs: Value::Null },
            parent_id: None,
            earlier: Default::default(),
            borrows_id: false,
        });
        assign(&mut objects);
        assert_eq!(
            objects.map(|each| each.logical_name),
            ["apiJob", "devWebJob", "prodEuWebJob", "job2fa", "job", "xJob", "xJob2"]
        );
    }
}
