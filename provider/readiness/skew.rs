//! Holds an upgrade against Kubernetes's rules on which versions can run together.

use super::report::Finding;
use super::version::Version;
use crate::kubernetes::Node;

const CONTROL_PLANE: &str = "ControlPlane";

/// The control plane goes up one minor version at a time, and never down.
pub fn of_step(running: Version, target: Version) -> Option<Finding> {
    if target.skips_from(running) {
        let cause = format!("it runs {running}, so {target} would skip a minor version");
        let remedy = format!("Go to 1.{} first.", running.minor + 1);
        return Some(Finding::new("skipped-minor", CONTROL_PLANE, cause, &remedy));
    }
    downgrade(CONTROL_PLANE, running, target)
}

/// An older patch release does no harm as a rule, so that is only a warning.
fn downgrade(object: &str, running: Version, target: Version) -> Option<Finding> {
    target.is_below(running).then(|| {
        let cause = format!("it runs {running}, so {target} would be a downgrade");
        let remedy = format!("Choose {running} or a later version.");
        Finding::new("downgrade", object, cause, &remedy).blocking_if(target.minor < running.minor)
    })
}

/// The nodes that could not stay as they are beside a control plane on `server`.
pub fn of_kubelets(server: Version, nodes: &[&Node]) -> Vec<Finding> {
    let judge = |node: &&Node| beside(server, node, Version::parse(&node.kubelet_version)?);
    nodes.iter().filter_map(judge).collect()
}

fn beside(server: Version, node: &Node, kubelet: Version) -> Option<Finding> {
    let (object, allowed) = (format!("Node {}", node.name), if kubelet.minor < 25 { 2 } else { 3 });
    if kubelet.minor > server.minor {
        let cause =
            format!("its kubelet on {kubelet} would be ahead of a control plane on {server}");
        let remedy = format!("Take the control plane to 1.{} first.", kubelet.minor);
        return Some(Finding::new("kubelet-ahead", object, cause, &remedy));
    }
    (server.minor - kubelet.minor > allowed).then(|| {
        let cause = format!(
            "its kubelet on {kubelet} would be over {allowed} minor versions behind a control plane \
             on {server}"
        );
        Finding::new("kubelet-behind", object, cause, "Upgrade the node before the control plane.")
    })
}

/// Checks an upgrade of only the `selected` nodes. If one of them runs the control plane, the
/// `server` version rises too.
pub fn of_nodes(
    server: Version,
    target: Version,
    selected: &[&Node],
    others: &[&Node],
) -> Vec<Finding> {
    let raises_server =
        target.minor > server.minor && selected.iter().any(|it| it.is_control_plane);
    let mut findings = Vec::new();
    if raises_server {
        findings.extend(of_step(server, target));
        findings.extend(of_kubelets(target, others));
    }
    for node in selected {
        let (object, kubelet) =
            (format!("Node {}", node.name), Version::parse(&node.kubelet_version));
        let step_down = kubelet.and_then(|kubelet| downgrade(&object, kubelet, target));
        let misfit = || beside(server, node, target).filter(|_| !raises_server);
        let leap = || {
            let kubelet = kubelet.filter(|kubelet| target.skips_from(*kubelet))?;
            let cause = format!("it runs {kubelet}, so {target} would skip a minor version");
            let remedy = "Go through each minor version in turn, unless your distribution allows \
                a skip.";
            Some(Finding::new("skipped-minor", &object, cause, remedy).warning())
        };
        findings.extend(step_down.or_else(misfit).or_else(leap));
    }
    findings
}
