//! Values that a Plan can hold, but that keep the controller from ever starting or recording a
//! Job. Mostly the API server refuses the Job, which only the controller's log tells.

use serde_json::json;

use crate::resource::Findings;
use crate::upgrade::model::{PlanContainer, PlanLabelSelector, PlanSpec, PlanToleration};

const LABEL_VALUE: &str = "at most 63 letters, digits, `-`, `_` or `.`, with a letter or digit at \
    each end";
const OWN_VOLUMES: [&str; 2] = ["host-root", "pod-info"];
const OWN_MOUNTS: [&str; 2] = ["/host", "/run/system-upgrade/pod"];

/// Refuses each mistake that the `old` spec did not have already.
pub fn check(spec: &PlanSpec, old: Option<&PlanSpec>, findings: &mut Findings) {
    let known = old.map(Mistakes::of).unwrap_or_default().0;
    for Mistake { path, value, reason, given } in Mistakes::of(spec).0 {
        if !known.iter().any(|old| old.value == value && old.reason == reason) {
            findings
                .fail(&path, reason)
                .given(&given.iter().map(String::as_str).collect::<Vec<_>>());
        }
    }
}

struct Mistake {
    path: String,
    value: String,
    reason: String,
    /// The other inputs that the rule looked at.
    given: Vec<String>,
}

#[derive(Default)]
struct Mistakes(Vec<Mistake>);

impl Mistakes {
    fn of(spec: &PlanSpec) -> Self {
        let mut found = Self::default();
        let version = spec.version.as_deref().unwrap_or_default();
        if !is_label_value(&version.replace('+', "-")) {
            let reason = format!("becomes a label, with `-` for `+`, so it must be {LABEL_VALUE}");
            found.add("spec.version", version, reason);
        }
        for (path, name) in [
            ("spec.serviceAccountName", &spec.service_account_name),
            ("spec.priorityClassName", &spec.priority_class_name),
        ] {
            if let Some(name) = name.as_ref().filter(|name| !name.is_empty() && !is_domain(name)) {
                found.add(path, name, "must be lower-case letters, digits and inner `-` or `.`");
            }
        }
        if let Some(window) = spec.window.as_ref().filter(|window| window.days.is_none()) {
            found.add("spec.window", &json!(window).to_string(), "needs `days`, or it never opens");
        }
        if let Some(selector) = &spec.node_selector {
            found.selector("spec.nodeSelector", selector);
        }
        for (key, value) in spec.post_complete_labels.iter().flatten() {
            let expanded = value.replace("$(LATEST_VERSION)", "v").replace("$(LATEST_HASH)", "h");
            found.label("spec.postCompleteLabels", key, &expanded);
        }
        for (at, toleration) in spec.tolerations.iter().flatten().enumerate() {
            if let Some(reason) = toleration_mistake(toleration) {
                found.add(
                    &format!("spec.tolerations[{at}]"),
                    &json!(toleration).to_string(),
                    reason,
                );
            }
        }
        found.secrets(spec);
        found.volumes(spec);
        found.container("spec.upgrade", &spec.upgrade);
        if let Some(prepare) = &spec.prepare {
            found.container("spec.prepare", prepare);
        }
        found
    }

    fn add(&mut self, path: &str, value: &str, reason: impl Into<String>) -> &mut Mistake {
        let (path, value, reason) = (path.to_owned(), value.to_owned(), reason.into());
        self.0.push_mut(Mistake { path, value, reason, given: Vec::new() })
    }

    fn label(&mut self, path: &str, key: &str, value: &str) {
        if !is_label_key(key) {
            self.add(path, key, "has a key that no label can have");
        }
        if !is_label_value(value) {
            self.add(path, value, format!("has a value that no label can have: use {LABEL_VALUE}"));
        }
    }

    fn selector(&mut self, path: &str, selector: &PlanLabelSelector) {
        for (key, value) in selector.match_labels.iter().flatten() {
            self.label(&format!("{path}.matchLabels"), key, value);
        }
        for (at, requirement) in selector.match_expressions.iter().flatten().enumerate() {
            let mut values = requirement.values.iter().flatten();
            let value = values.find(|value| !is_label_value(value)).map_or("", String::as_str);
            self.label(&format!("{path}.matchExpressions[{at}]"), &requirement.key, value);
        }
    }

    fn secrets(&mut self, spec: &PlanSpec) {
        let names: Vec<_> = spec.secrets.iter().flatten().map(|it| it.name.as_str()).collect();
        for (at, name) in names.iter().enumerate() {
            let path = format!("spec.secrets[{at}].name");
            // The controller cuts a long name short for its volume.
            let in_volume = name.get(..49).filter(|_| name.len() > 56).unwrap_or(name);
            if !in_volume.bytes().all(is_dns_byte) {
                let reason = "also names a volume, so it can have only lower-case letters, digits \
                    and `-`, and no dot";
                self.add(&path, name, reason);
            } else if names[..at].contains(name) {
                self.add(&path, name, "is mounted already");
            }
        }
    }

    fn volumes(&mut self, spec: &PlanSpec) {
        let names: Vec<_> =
            spec.upgrade.volumes.iter().flatten().map(|it| it.name.as_str()).collect();
        for (at, name) in names.iter().enumerate() {
            let path = format!("spec.upgrade.volumes[{at}].name");
            if name.is_empty() || !name.bytes().all(is_dns_byte) || !is_label_value(name) {
                self.add(
                    &path,
                    name,
                    "must be at most 63 lower-case letters, digits and inner `-`",
                );
            } else if names[..at].contains(name) || OWN_VOLUMES.contains(name) {
                self.add(&path, name, "is the name of another of the pod's volumes");
            }
        }
        let mounted = spec.prepare.iter().flat_map(|prepare| prepare.volumes.iter().flatten());
        for (at, name) in mounted.map(|volume| volume.name.as_str()).enumerate() {
            if !names.contains(&name)
                && !OWN_VOLUMES.contains(&name)
                && !name.starts_with("secret-")
            {
                let reason = "must also be in `spec.upgrade.volumes`, as the pod gets only those";
                let mistake = self.add(&format!("spec.prepare.volumes[{at}].name"), name, reason);
                mistake.given.push("spec.upgrade.volumes".to_owned());
            }
        }
    }

    fn container(&mut self, path: &str, container: &PlanContainer) {
        if container.image.contains(char::is_whitespace) {
            self.add(&format!("{path}.image"), &container.image, "cannot hold white space");
        }
        let mut taken = OWN_MOUNTS.to_vec();
        for (at, volume) in container.volumes.iter().flatten().enumerate() {
            if taken.contains(&volume.destination.as_str()) {
                let path = format!("{path}.volumes[{at}].destination");
                self.add(&path, &volume.destination, "is where another volume is mounted");
            }
            taken.push(&volume.destination);
        }
        for (at, variable) in container.envs.iter().flatten().enumerate() {
            let (path, name) = (format!("{path}.envs[{at}]"), &variable.name);
            if name.is_empty() || name.contains('=') {
                self.add(&format!("{path}.name"), name, "cannot be empty or hold `=`");
            }
            if variable.value_from.is_some() && variable.value.iter().any(|it| !it.is_empty()) {
                self.add(&path, name, "cannot have both `value` and `valueFrom`");
            }
        }
    }
}

fn toleration_mistake(toleration: &PlanToleration) -> Option<&'static str> {
    let [key, operator, value, effect] =
        [&toleration.key, &toleration.operator, &toleration.value, &toleration.effect]
            .map(|text| text.as_deref().unwrap_or_default());
    Some(match operator {
        // Kubernetes 1.35 adds the operators `Lt` and `Gt`.
        _ if !["", "Equal", "Exists", "Lt", "Gt"].contains(&operator) => {
            "must have the operator `Equal` or `Exists`, in that case"
        }
        _ if !["", "NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect) => {
            "must have the effect `NoSchedule`, `PreferNoSchedule` or `NoExecute`, or none"
        }
        _ if toleration.toleration_seconds.is_some() && effect != "NoExecute" => {
            "can have `tolerationSeconds` only with the effect `NoExecute`"
        }
        _ if !key.is_empty() && !is_label_key(key) => "has a key that no taint can have",
        "Exists" if !value.is_empty() => "takes no `value` with the operator `Exists`",
        "" | "Equal" if key.is_empty() => "needs a `key`, or the operator `Exists`",
        "" | "Equal" if !is_label_value(value) => "has a value that no taint can have",
        _ => return None,
    })
}

fn is_dns_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')
}

fn is_label_value(text: &str) -> bool {
    let is_inner = |it: char| matches!(it, '-' | '_' | '.');
    text.len() <= 63
        && text.chars().all(|it| it.is_ascii_alphanumeric() || is_inner(it))
        && text.trim_matches(is_inner) == text
}

fn is_domain(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty() && part.bytes().all(is_dns_byte) && part.trim_matches('-') == part
    };
    text.len() <= 253 && text.split('.').all(is_part)
}

fn is_label_key(key: &str) -> bool {
    let (domain, name) = key.split_once('/').unwrap_or(("a", key));
    is_domain(domain) && !name.is_empty() && is_label_value(name)
}
