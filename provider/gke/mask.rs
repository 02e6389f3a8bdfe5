//! Works out the exact update mask, and a body that holds nothing else.

use heck::ToSnakeCase;
use serde_json::{Value as Json, json};

use crate::json::{self, at, entries, put};

/// An update, in the API's own JSON.
pub struct Revision {
    /// What can be updated in place, as dotted paths. The first is the version.
    pub paths: &'static [&'static str],
    /// The object as it was read when the update was planned, in the program's spelling.
    pub planned_from: Json,
    pub wanted: Json,
    /// That same reading in the API's spelling. It is set only if an earlier attempt failed or is
    /// unfinished.
    pub resumed_from: Option<Json>,
    /// What the program asked for before. An unfinished attempt's annotations can show up late.
    pub earlier: Vec<Json>,
}

#[derive(Debug, PartialEq)]
pub struct Patch {
    pub mask: String,
    pub body: Json,
}

impl Revision {
    /// What is still to be written to `live`, which others may have changed since the plan.
    pub fn patch(&self, live: &Json) -> Option<Patch> {
        // After a failed rollout Google may report the new version, yet the rollout must be run
        // again.
        let roll_again = self.resumed_from.is_some() && live["state"] == "DEGRADED";
        let mut mask = Vec::new();
        let mut body = json!({});
        for (index, path) in self.paths.iter().enumerate() {
            let [planned_from, wanted, live] =
                [&self.planned_from, &self.wanted, live].map(|object| at(object, path));
            let has_moved = |read: &Json| !same(at(read, path), live);
            let is_ours = !same(planned_from, wanted) || self.resumed_from.iter().any(has_moved);
            let wanted = match *path {
                "annotations" => self.with_new_annotations(wanted, live),
                _ => wanted.clone(),
            };
            if (is_ours && !same(&wanted, live)) || (roll_again && index == 0) {
                mask.push(path.split('.').map(str::to_snake_case).collect::<Vec<_>>().join("."));
                // Google clears a field that is in the mask and not in the body.
                if !wanted.is_null() {
                    put(&mut body, path, wanted);
                }
            }
        }
        if let Some(etag) = live.get("etag") {
            body["etag"] = etag.clone();
        }
        (!mask.is_empty()).then(|| Patch { mask: mask.join(","), body })
    }

    /// A map is written whole, so what others have added since the plan has to be carried along.
    fn with_new_annotations(&self, wanted: &Json, live: &Json) -> Json {
        let known = || self.earlier.iter().chain([&self.planned_from]);
        let added =
            entries(live).filter(|(key, _)| known().all(|it| it["annotations"][key].is_null()));
        json::object(added.chain(entries(wanted)).map(|(key, value)| (key, value.clone())))
    }
}

/// The API leaves out whatever is false or empty, and every list that can be updated is a set.
fn same(a: &Json, b: &Json) -> bool {
    let meaning = |value: &Json| match value {
        Json::Null | Json::Bool(false) => Vec::new(),
        Json::String(text) if text.is_empty() => Vec::new(),
        Json::Object(entries) if entries.is_empty() => Vec::new(),
        Json::Array(items) => {
            let mut items = items.clone();
            items.sort_by_cached_key(Json::to_string);
            items
        }
        other => vec![other.clone()],
    };
    meaning(a) == meaning(b)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn revision(planned_from: Json, wanted: Json) -> Revision {
        let paths = &["version", "annotations", "plane.vmSize", "users", "repair"];
        Revision { paths, planned_from, wanted, resumed_from: None, earlier: Vec::new() }
    }

    #[test]
    fn what_others_changed_since_the_plan_is_kept() {
        let planned_from = json!({"annotations": {"old": "1"}, "plane": {"vmSize": "small"}});
        let wanted = json!({"annotations": {"new": "1"}, "plane": {"vmSize": "small"}});
        let live = json!({"annotations": {"old": "1", "theirs": "1"}, "plane": {"vmSize": "big"}});
        let patch = revision(planned_from, wanted).patch(&live).unwrap();
        assert_eq!(patch.mask, "annotations");
        assert_eq!(patch.body, json!({"annotations": {"new": "1", "theirs": "1"}}));
    }

    #[test]
    fn order_and_omitted_defaults_are_no_difference() {
        let live = json!({"users": ["a", "b"]});
        let wanted = json!({"users": ["b", "a"], "repair": false, "annotations": {}});
        assert_eq!(revision(live.clone(), wanted).patch(&live), None);
    }

    #[test]
    fn a_failed_rollout_is_sent_again_although_its_version_is_on_record() {
        let live = json!({"version": "2", "state": "DEGRADED"});
        let retry =
            Revision { resumed_from: Some(live.clone()), ..revision(live.clone(), live.clone()) };
        assert_eq!(retry.patch(&live).unwrap().mask, "version");
    }

    #[test]
    fn a_resumed_update_rewrites_what_was_rolled_back_and_not_what_is_spelt_otherwise() {
        let wanted = json!({"version": "2", "plane": {"vmSize": "BIG"}});
        let resumed_from = Some(json!({"version": "2", "plane": {"vmSize": "big"}}));
        let retry = Revision { resumed_from, ..revision(wanted.clone(), wanted) };
        let live = json!({"version": "1", "plane": {"vmSize": "big"}});
        assert_eq!(retry.patch(&live).unwrap().mask, "version");
    }
}
