//! Mistakes that the API server accepts, and that the controller chokes on or passes over.

mod job;

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::digest::DIGEST_ANNOTATION;
use super::model::{NumberOrText, Plan, PlanLabelSelector, PlanSpec, SelectorOperator};
use crate::resource::{Findings, rule};

const DAYS: [&str; 7] =
    ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const NOT_A_DELAY: &str = "must be a duration such as 90s or 1h30m, in units from ns to h";

pub fn check(plan: &Plan, old: Option<&Plan>, findings: &mut Findings) {
    let spec = &plan.spec;
    match [&spec.version, &spec.channel].map(|it| it.as_ref().is_some_and(|it| !it.is_empty())) {
        [false, false] => {
            let reason = "is required unless `spec.channel` is set";
            findings.fail("spec.version", reason).given(&["spec.channel"]);
        }
        [true, true] => {
            _ = findings.warn("spec.channel", "has no effect while `spec.version` is set")
        }
        _ => {}
    }
    if spec.concurrency.unwrap_or(0) < 1 {
        findings.warn("spec.concurrency", "must be at least 1, or no node is ever upgraded");
    }
    match &spec.node_selector {
        Some(selector) => check_selector("spec.nodeSelector", selector, findings),
        None => {
            _ = findings
                .warn("spec.nodeSelector", "is unset, which selects no node: `{}` selects all")
        }
    }
    if spec.window.as_ref().is_some_and(|it| it.start_time.is_none() || it.end_time.is_none()) {
        findings.fail("spec.window", "needs both `startTime` and `endTime`");
    }
    check_drain(spec, findings);
    job::check(spec, old.map(|old| &old.spec), findings);
    if old.is_some_and(|old| changes_containers_only(plan, old)) {
        let reason =
            "has new containers, but nodes that are done run them only for a new `version`";
        findings.warn("spec", reason);
    }
}

fn check_drain(spec: &PlanSpec, findings: &mut Findings) {
    const TIMEOUT: &str = "spec.drain.timeout";
    let Some(drain) = &spec.drain else { return };
    findings.at_most_one(&["spec.drain.deleteEmptydirData", "spec.drain.deleteLocalData"]);
    if let Some(selector) = &drain.pod_selector {
        check_selector("spec.drain.podSelector", selector, findings);
    }
    let in_nanoseconds = "counts nanoseconds when it is a number";
    match &drain.timeout {
        Some(NumberOrText::Text(text)) if is_delay(text).is_err() => {
            findings.fail(TIMEOUT, NOT_A_DELAY)
        }
        Some(NumberOrText::Number(number)) if i32::try_from(*number).is_err() => findings.fail(
            TIMEOUT,
            format!(
                "{in_nanoseconds}, and the controller cannot read so many. Write it like \"90s\"."
            ),
        ),
        Some(NumberOrText::Number(1..)) => {
            findings.warn(TIMEOUT, format!("{in_nanoseconds}. Write it like \"90s\"."))
        }
        _ => return,
    };
}

fn check_selector(path: &str, selector: &PlanLabelSelector, findings: &mut Findings) {
    for (at, requirement) in selector.match_expressions.iter().flatten().enumerate() {
        let has_values = requirement.values.as_ref().is_some_and(|values| !values.is_empty());
        let reason = match (&requirement.operator, has_values) {
            (SelectorOperator::In | SelectorOperator::NotIn, false) => "needs `values`",
            (SelectorOperator::Exists | SelectorOperator::DoesNotExist, true) => {
                "takes no `values`"
            }
            _ => continue,
        };
        let path = format!("{path}.matchExpressions[{at}]");
        findings.fail(&path, format!("{reason} with the operator {}", requirement.operator));
    }
}

/// Whether the containers change while the hash, which alone makes a node run them, does not.
fn changes_containers_only(plan: &Plan, old: &Plan) -> bool {
    let has_digest =
        plan.metadata.annotations.iter().any(|all| all.contains_key(DIGEST_ANNOTATION));
    let (new, old) = (&plan.spec, &old.spec);
    !has_digest
        && (&new.upgrade, &new.prepare) != (&old.upgrade, &old.prepare)
        && (&new.version, &new.channel) == (&old.version, &old.channel)
        && (&new.service_account_name, &new.secrets) == (&old.service_account_name, &old.secrets)
}

/// A Go duration that is not negative. One that Go cannot parse stalls all of the controller.
pub fn is_delay(text: &str) -> Result<(), String> {
    static DURATION: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"^\+?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$").ok()
    });
    DURATION.as_ref().and_then(|it| it.find(text)).map(drop).ok_or_else(|| NOT_A_DELAY.into())
}

/// The length of a Go duration, or zero if `text` is none.
pub fn delay_of(text: &str) -> Duration {
    let numbers = text.split(char::is_alphabetic).filter(|number| !number.is_empty());
    let units = text.split(|it: char| !it.is_alphabetic()).filter(|unit| !unit.is_empty());
    let seconds = numbers.zip(units).map(|(number, unit)| {
        let unit = humantime::parse_duration(&format!("1{unit}")).unwrap_or_default();
        number.parse().unwrap_or(0.0) * unit.as_secs_f64()
    });
    Duration::try_from_secs_f64(seconds.sum()).unwrap_or_default()
}

pub fn is_day(text: &str) -> Result<(), String> {
    let is_name = DAYS.iter().any(|day| [&day[..2], &day[..3], day].contains(&text));
    let holds = is_name || matches!(text.as_bytes(), [b'0'..=b'6']);
    rule(holds, "must be a day in lower case, such as `mon` or `monday`, or 0 to 6")
}
