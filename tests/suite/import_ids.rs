//! A property of every resource's import: whatever is typed as the ID, nothing breaks or is written.

use harness::{Lease, Plugin, Sandbox, schema};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Pieces of every module's IDs, and of none.
const PIECE: &str = "[,/: .%é]|[a-z]{1,3}|projects/p/locations/|/subscriptions/s/resourceGroups/|\
                     apps/v1/|5f1c7a52-8e0b-4d6a-9c3e-2b7d4f8a1e60";

#[test]
fn any_import_id_is_refused_or_not_found() {
    let clouds = Sandbox::without_kubernetes(&["qovery", "outscale", "azure", "gke"]);
    let tokens = schema()["resources"].as_object().unwrap().keys();
    let (in_a_cluster, others): (Vec<_>, _) =
        tokens.partition(|it| it.contains(":upgrade:") || it.contains(":kubernetes:"));
    import_at_random(&clouds, &others);
    import_at_random(&Lease::kubernetes(), &in_a_cluster);
}

fn import_at_random(sandbox: &Sandbox, tokens: &[&String]) {
    let (plugin, mark) = (Plugin::start(sandbox), sandbox.mark());
    let config = Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let ids = prop::collection::vec(PIECE, 0..6).prop_map(|pieces| pieces.concat());
    for token in tokens {
        let outcome = TestRunner::new(config.clone()).run(&ids, |id| {
            let failure = plugin.resource(token, "it").import(&id).unwrap_err();
            prop_assert!(!failure.message.contains("bug of its own"), "{}", failure.message);
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{token}: {failure}"));
    }
    assert_eq!(sandbox.writes_since(mark), [""; 0]);
}
