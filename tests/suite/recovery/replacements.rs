//! Going back on a replacement that failed, and replacing on demand.

use harness::{Sandbox, Stack};
use serde_json::{Value as Json, json};

/// A fleet of this name, and a strategy that depends on it.
pub fn fleet(name: &str) -> Json {
    let fleet = json!({ "name": name, "resourceGroupName": "platform", "location": "westus" });
    let stages = json!([{ "name": "all", "groups": [{ "name": "all" }] }]);
    let strategy = json!({ "kubernetesFleetManagerId": "${fleet.id}", "stages": stages });
    json!({ "resources": {
        "fleet": { "type": "flotilla:azure:Fleet", "properties": fleet },
        "strategy": { "type": "flotilla:azure:FleetUpdateStrategy", "properties": strategy },
    }})
}

#[test]
fn importing_the_old_half_of_a_failed_replacement_keeps_it() {
    let sandbox = Sandbox::start(&["azure"]);
    let stack = Stack::new(&sandbox, fleet("blue"));
    stack.up().succeeds();
    let (original, id) = (sandbox.objects(), stack.resources()["fleet"]["id"].clone());
    for name in ["green", "red"] {
        stack.set_program(fleet(name));
        sandbox.hold();
        let mut up = stack.spawn_up();
        up.wait_for("waiting for");
        up.ctrl_c();
        up.wait().fails_with(&[]);
        sandbox.resume();
    }
    stack.set_program(fleet("blue"));
    stack.up().fails_with(&["blue already exists"]);

    let (mark, mut program) = (sandbox.mark(), fleet("blue"));
    program["resources"]["fleet"]["options"] = json!({ "import": id });
    stack.set_program(program);
    stack.up().succeeds();
    stack.set_program(fleet("blue"));
    stack.up().succeeds();
    assert!(sandbox.writes_since(mark).iter().all(|write| !write.contains("/blue")));
    assert_eq!(sandbox.objects(), original);
    stack.expect_no_drift();
}

#[test]
fn a_replacement_on_demand_keeps_its_name_if_it_deletes_first() {
    let sandbox = Sandbox::start(&["azure"]);
    let mut program = fleet("blue");
    let stack = Stack::new(&sandbox, &program);
    stack.up().succeeds();
    let urn = stack.resources()["fleet"]["urn"].clone();
    let replace = || stack.pulumi(&["up", "--yes", "--replace", urn.as_str().unwrap()]);
    replace().fails_with(&["blue already exists"]);

    program["resources"]["fleet"]["options"] = json!({ "deleteBeforeReplace": true });
    stack.set_program(program);
    replace().succeeds();
    stack.expect_no_drift();
}
