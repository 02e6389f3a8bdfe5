//! What the plugin writes to stderr, with secrets masked.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::machine::variable;
use crate::operation::redact;

/// Logs at the level in `FLOTILLA_LOG`, if that is set.
pub fn start() {
    std::panic::set_hook(Box::new(|panic| eprintln!("{}", redact::masked(&panic.to_string()))));
    let Some(level) = variable("FLOTILLA_LOG") else {
        return;
    };
    // Libraries' logs are dropped. They can hold credentials that we never see, and so cannot mask.
    let ours = Targets::new().with_target("flotilla", level.parse().unwrap_or(LevelFilter::DEBUG));
    let lines = tracing_subscriber::fmt::layer().with_writer(|| MaskedStderr);
    tracing_subscriber::registry().with(lines).with(ours).init();
}

/// Gets each event in one write, so no secret is split between two.
struct MaskedStderr;

impl Write for MaskedStderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(redact::masked(&String::from_utf8_lossy(event)).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
