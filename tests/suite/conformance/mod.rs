//! What Pulumi's engine expects of a provider, as numbered rules. `docs/testing.md` lists them.

mod check;
mod credentials;
mod diff;
mod failure;
mod process;
mod protocol;
mod read;
mod run;
mod secrets;
mod text;
mod timeouts;
mod verify;
mod write;

use crate::cases::{Case, Instance, Site, failure_of};

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// Rules that leave the object as it is, and so can share one.
type Inspection = fn(&Site, &Instance);
/// Rules that make their own objects.
type Story = fn(&Site);

const INSPECTIONS: &[(u8, Inspection)] = &[
    (10, check::is_pure),
    (11, check::is_idempotent),
    (12, check::reports_every_mistake),
    (14, check::treats_null_as_absent),
    (16, diff::agrees_with_itself),
    (17, diff::names_what_changed),
    (18, diff::replaces_as_the_schema_says),
    (19, diff::counts_an_unknown_as_a_change),
    (19, diff::an_unknown_is_not_refused),
    (23, write::a_preview_writes_nothing),
    (28, read::nothing_changes_after_up),
    (36, timeouts::a_read_has_a_limit),
    (39, read::a_refresh_changes_nothing),
    (41, read::doubt_is_an_error),
    (44, read::an_import_gives_a_program),
    (45, read::a_write_only_input_replaces_nothing),
    (46, read::get_needs_only_the_id),
    (48, read::the_look_up_only_reads),
    (50, secrets::declared_secrets_are_marked),
    (51, secrets::credentials_follow_no_redirect),
];

const STORIES: &[(u8, Story)] = &[
    (15, check::generates_names),
    (21, diff::honours_ignore_changes),
    (22, write::a_replacement_does_not_collide),
    (24, write::a_preview_predicts_the_outputs),
    (25, write::a_preview_keeps_stable_outputs),
    (27, write::returns_when_ready),
    (29, write::removing_an_input_resets_it),
    (30, write::an_update_spares_what_is_not_managed),
    (31, write::create_adopts_nothing),
    (32, failure::a_lost_answer_leaves_one_object),
    (33, failure::an_interruption_is_a_partial_failure),
    (34, failure::the_next_up_finishes),
    (35, failure::reverting_undoes_a_partial_update),
    (36, timeouts::each_write_has_a_limit),
    (37, failure::delete_leaves_nothing),
    (38, write::concurrent_operations_all_take_effect),
    (40, read::drift_shows_and_is_repaired),
    (41, read::a_deleted_object_is_gone),
    (42, read::defaults_stay_out_of_the_inputs),
    (43, failure::a_refresh_keeps_the_retry),
    (46, text::an_id_stays_text),
    (47, read::list_pages),
    (53, text::an_input_stays_text),
    (54, verify::a_write_without_effect_fails),
    (55, verify::an_unready_object_is_left_for_the_next_up),
    (56, verify::an_answer_off_the_contract_is_an_error),
    (57, run::an_object_that_the_run_keeps_is_not_deleted),
    (58, run::a_repeated_create_resumes),
    (59, run::an_import_makes_nothing_managed),
    // Last, because the plugin masks every secret that it has seen in all later messages.
    (49, secrets::no_marker_escapes),
    (20, diff::an_equivalent_program_writes_nothing),
    (13, check::accepts_unknowns_and_secrets),
];

/// These are about creating or deleting, which a resource with `existing` never does.
const NEED_OWNERSHIP: &[u8] = &[15, 22, 31, 32, 33, 34, 37, 38, 43, 53, 55, 57, 58];

/// Rule 26 has no function of its own: `Instance::apply` checks it on every result.
fn run(path: &str) {
    let site = Site::new(Case::load(path));
    let chosen = std::env::var("FLOTILLA_RULES").ok();
    let applies = |rule: &u8| {
        let is_chosen = |list: &String| list.split(',').any(|each| each == rule.to_string());
        let cannot = site.case.existing.is_some() && NEED_OWNERSHIP.contains(rule);
        !(site.case.is_exempt(*rule) || cannot) && chosen.as_ref().is_none_or(is_chosen)
    };
    let mut broken = Vec::new();
    let mut judge = |rule: u8, test: &dyn Fn()| {
        let start = std::time::Instant::now();
        if let Some(failure) = failure_of(test) {
            broken.push(format!("rule {rule}: {failure}"));
            site.reset();
        }
        println!("rule {rule} took {} ms", start.elapsed().as_millis());
    };
    let shared = site.created();
    for (rule, inspect) in INSPECTIONS.iter().filter(|(rule, _)| applies(rule)) {
        judge(*rule, &|| inspect(&site, &shared));
    }
    drop(shared);
    for (rule, story) in STORIES.iter().filter(|(rule, _)| applies(rule)) {
        judge(*rule, &|| story(&site));
    }
    assert!(broken.is_empty(), "{path} breaks\n{}", broken.join("\n"));
}

#[test]
fn every_resource_has_a_file_that_explains_its_exemptions() {
    let numbers = INSPECTIONS.iter().map(|rule| rule.0).chain(STORIES.iter().map(|rule| rule.0));
    let numbers: Vec<_> = numbers.collect();
    for path in Case::paths() {
        for (rule, reason) in Case::load(&path).exempt {
            assert!(numbers.contains(&rule), "{path}: rule {rule} allows no exemption");
            assert!(reason.contains(' '), "{path}: say why rule {rule} cannot apply");
        }
    }
}
