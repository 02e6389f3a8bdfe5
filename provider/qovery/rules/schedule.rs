//! The hours in which an environment runs.

use jiff::Timestamp;
use jiff::civil::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::json::convert;
use crate::operation::Result;
use crate::qovery::calendar::{is_time_zone, time_zone};
use crate::resource::Case::Snake;
use crate::resource::Flag::*;
use crate::resource::{Findings, choices, flags, rule};

const TIMES: [&str; 2] = ["start_time", "stop_time"];

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    /// Whether Qovery stops the environment outside the hours below.
    #[schemars(extend("default" = false))]
    pub auto_stop: bool,
    /// When the environment is started, as `HH:MM`.
    #[schemars(extend("default" = "08:00"))]
    #[schemars(transform = flags([CheckedBy(is_time), ComparedBy(clock_time)]))]
    start_time: String,
    /// When it is stopped, as `HH:MM`.
    #[schemars(extend("default" = "19:00"))]
    #[schemars(transform = flags([CheckedBy(is_time), ComparedBy(clock_time)]))]
    stop_time: String,
    /// The time zone of those two, such as `Europe/Paris`.
    #[schemars(extend("default" = "UTC"))]
    timezone: String,
    /// The days on which it runs. A new rule has Monday to Friday.
    #[schemars(length(min = 1), transform = flags([Set, ServerFilled]))]
    weekdays: Option<Vec<Weekday>>,
}

choices! {
    /// A day of the week.
    enum Weekday {
        Monday = "MONDAY",
        Tuesday = "TUESDAY",
        Wednesday = "WEDNESDAY",
        Thursday = "THURSDAY",
        Friday = "FRIDAY",
        Saturday = "SATURDAY",
        Sunday = "SUNDAY",
    }
}

/// Qovery spells a time of day as a moment of 1 January 1970, which is taken too.
fn parse_time(text: &str) -> Option<Time> {
    let clock = text.trim().rsplit('T').next()?;
    let mut numbers = clock.trim_end_matches('Z').split(':').map(str::parse);
    Time::new(numbers.next()?.ok()?, numbers.next()?.ok()?, 0, 0).ok()
}

fn is_time(text: &str) -> Result<(), String> {
    rule(parse_time(text).is_some(), "must be a time of day, such as \"08:00\"")
}

fn clock_time(text: &str) -> String {
    parse_time(text).map_or_else(|| text.to_owned(), |time| time.strftime("%H:%M").to_string())
}

impl Schedule {
    pub fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        let is_new = old.is_none_or(|old| old.timezone != self.timezone);
        if let (true, Err(reason)) = (is_new, is_time_zone(&self.timezone)) {
            findings.fail("timezone", reason);
        }
    }

    /// Reads any rule from its answer.
    pub fn read<Rule: crate::resource::Model>(answer: &Json) -> Result<Rule> {
        let mut answer = answer.clone();
        for field in TIMES {
            convert(&mut answer, field, field, |it| it.as_str().map(clock_time).into());
        }
        Snake.read(&answer)
    }

    /// The request for any rule.
    pub fn body<Rule: crate::resource::Model>(rule: &Rule) -> Json {
        let mut body = Snake.body(rule);
        for field in TIMES {
            let moment = |time: &str| format!("1970-01-01T{}:00.000Z", clock_time(time));
            convert(&mut body, field, field, |it| it.as_str().map(moment).into());
        }
        if body["weekdays"].is_null() {
            body["weekdays"] = ["MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY"].into();
        }
        body
    }

    /// Whether the schedule has the environment stopped at that `moment`.
    pub fn is_off_at(&self, moment: Timestamp) -> bool {
        let local = moment.to_zoned(time_zone(&self.timezone).unwrap_or(jiff::tz::TimeZone::UTC));
        let Some((start, stop)) = parse_time(&self.start_time).zip(parse_time(&self.stop_time))
        else {
            return false;
        };
        let runs_on = |day: jiff::civil::Weekday| {
            let name = format!("{day:?}");
            self.weekdays.iter().flatten().any(|it| it.as_str().eq_ignore_ascii_case(&name))
        };
        let (now, today) = (local.time(), local.weekday());
        let is_on = match start <= stop {
            true => runs_on(today) && (start..stop).contains(&now),
            // The running hours go past midnight.
            false => (runs_on(today) && now >= start) || (runs_on(today.previous()) && now < stop),
        };
        self.auto_stop && !is_on
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hours_are_those_of_the_rules_own_zone_and_days() {
        let schedule = |start: &str, stop: &str| Schedule {
            auto_stop: true,
            start_time: start.into(),
            stop_time: stop.into(),
            timezone: "Europe/Paris".into(),
            weekdays: Some(vec![Weekday::Friday]),
        };
        let is_off =
            |it: &Schedule, at: &str| it.is_off_at(format!("2026-01-{at}Z").parse().unwrap());
        let (day, night) = (schedule("08:00", "19:00"), schedule("22:00", "02:00"));
        let moments = ["02T06:59", "02T07:00", "02T18:00", "02T21:30", "03T00:30", "03T12:00"];
        assert_eq!(moments.map(|at| is_off(&day, at)), [true, false, true, true, true, true]);
        assert_eq!(moments.map(|at| is_off(&night, at)), [true, true, true, false, false, true]);
        assert!(!is_off(&Schedule { auto_stop: false, ..day }, "03T12:00"));
    }
}
