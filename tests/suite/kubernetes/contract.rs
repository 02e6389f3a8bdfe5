//! The sandbox's NodePool definition, held against Outscale's description of it.

use std::collections::BTreeMap;

use harness::contract::load;
use serde_json::{Value as Json, json};

/// The type, default, range and required members of each field below `node`, by path.
fn fields(document: &Json, node: &Json, path: &str) -> BTreeMap<String, Json> {
    let node = node["$ref"].as_str().map_or(node, |link| document.pointer(&link[1..]).unwrap());
    let mut required = node["required"].as_array().cloned().unwrap_or_default();
    required.sort_by_key(Json::to_string);
    let own = json!([node["type"], node["default"], node["minimum"], node["maximum"], required]);
    let named = node["properties"].as_object().into_iter().flatten();
    let children = named.map(|(name, child)| (name.as_str(), child));
    let children = children.chain(node.get("items").map(|item| ("*", item)));
    let below =
        children.flat_map(|(name, child)| fields(document, child, &format!("{path}.{name}")));
    below.chain([(path.to_owned(), own)]).collect()
}

#[test]
#[cfg_attr(not(specs), ignore = "FLOTILLA_SPECS is not set")]
fn the_sandboxs_node_pools_have_outscales_fields_and_defaults() {
    let specs = harness::specs();
    let theirs = load(specs.join("outscale/nodepool-v1beta2.json"));
    let ours = load("sandbox/src/platforms/kubernetes/nodepools.yaml");
    let parts = &ours["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"];
    for (part, name) in [("spec", "NodePoolSpec"), ("status", "NodePoolStatus")] {
        let expected = fields(&theirs, &theirs["components"]["schemas"][name], part);
        assert_eq!(fields(&ours, &parts[part], part), expected);
    }
}
