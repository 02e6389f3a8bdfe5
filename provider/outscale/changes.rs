//! What a PATCH of a project or a cluster must hold, and what no PATCH can do.

use serde_json::{Map, Value as Json};

use crate::resource::Differences;

/// The body of a PATCH, which leaves alone whatever it omits.
pub type Changes = Map<String, Json>;

/// The fields of the body `wanted` that differ in `live`, with a blank for each that is dropped.
pub fn changes(wanted: Json, live: Json) -> Changes {
    let fields = |body| if let Json::Object(fields) = body { fields } else { Map::new() };
    let mut changes = fields(wanted);
    for (name, old) in fields(live) {
        let blank = match old {
            Json::String(_) => "".into(),
            Json::Array(_) => Json::Array(Vec::new()),
            _ => Json::Null,
        };
        if *changes.entry(&name).or_insert(blank) == old {
            changes.remove(&name);
        }
    }
    changes
}

/// Makes an unfinished update clear the quirks that it may have left, which no read would show.
pub fn clear_unconfirmed_quirks(changes: &mut Changes, may_remain: bool) {
    if may_remain {
        changes.entry("quirks").or_insert(Json::Array(Vec::new()));
    }
}

/// Fails the preview of a replacement whose deletion OKS would refuse.
pub fn refuse_replacing_protected(differences: &mut Differences, immutable: &[&str]) {
    let changed: Vec<_> = immutable.iter().copied().filter(|it| differences.changes(it)).collect();
    differences.refuse_replacement(format!(
        "`{}` cannot change in place, and deletion protection forbids a replacement. To replace \
         it on purpose, first deploy `disableApiTermination: false` on its own.",
        changed.join("`, `")
    ));
}
