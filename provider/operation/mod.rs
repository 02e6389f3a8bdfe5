//! What every layer shares about the call in progress: its deadline, its cancellation, its row in
//! Pulumi's display, and how it fails.

mod error;
pub mod redact;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

pub use error::{During, Error, ErrorKind, Result, absent_if};

/// The engine's variables that hold decrypted secrets. Remove them from every child process.
pub const ENGINE_VARIABLES: [&str; 4] = [
    "PULUMI_CONFIG",
    "PULUMI_ACCESS_TOKEN",
    "PULUMI_CONFIG_PASSPHRASE",
    "PULUMI_CONFIG_PASSPHRASE_FILE",
];

/// Keeps deadlines within what the clock can represent.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// Replaces the text on the resource's row.
    Status,
    /// Stays in the run's output.
    Info,
    Warning,
}

/// Where an operation's messages go.
pub type Reporter = Arc<dyn Fn(Notice, String) + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timeout {
    /// The user's own limit, which is kept to the second.
    Chosen(Duration),
    /// Our limit, which does not count time spent throttled.
    Default(Duration),
}

impl Timeout {
    fn duration(self) -> Duration {
        let (Self::Chosen(duration) | Self::Default(duration)) = self;
        duration.min(LONGEST_TIMEOUT)
    }
}

/// One call from the engine.
pub struct Operation {
    timeout: Mutex<Timeout>,
    deadline: Mutex<Instant>,
    cancel: CancellationToken,
    reporter: Reporter,
    last_status: Mutex<String>,
}

impl Operation {
    pub fn new(timeout: Timeout, cancel: CancellationToken, reporter: Reporter) -> Self {
        Self {
            timeout: Mutex::new(timeout),
            deadline: Mutex::new(Instant::now() + timeout.duration()),
            cancel,
            reporter,
            last_status: Mutex::default(),
        }
    }

    /// An operation that nobody watches or cancels.
    pub fn unattended(timeout: Duration) -> Self {
        Self::new(Timeout::Default(timeout), CancellationToken::new(), Arc::new(|_, _| ()))
    }

    /// A step with a limit of its own in place of this operation's. Cancel still reaches it.
    pub fn limited_to(&self, timeout: Duration) -> Self {
        Self::new(Timeout::Chosen(timeout), self.cancel.clone(), self.reporter.clone())
    }

    /// Moves the deadline on, for time that was spent under another limit.
    pub fn postpone(&self, duration: Duration) {
        *lock(&self.deadline) += duration.min(LONGEST_TIMEOUT);
    }

    /// Allows `more` time for work whose size is only now known. A user's own limit stays as it is.
    pub fn extend_default(&self, more: Duration) {
        if let Timeout::Default(limit) = &mut *lock(&self.timeout) {
            *limit = limit.saturating_add(more);
            self.postpone(more);
        }
    }

    /// A short operation that ignores Cancel and the deadline, for finding out what has happened.
    pub fn grace(&self, timeout: Duration) -> Self {
        Self::new(Timeout::Chosen(timeout), CancellationToken::new(), self.reporter.clone())
    }

    /// Shows `text` on the resource's row, unless it is there already.
    pub fn status(&self, text: impl AsRef<str>) {
        let text = text.as_ref();
        if std::mem::replace(&mut *lock(&self.last_status), text.to_owned()) != text {
            self.report(Notice::Status, text);
        }
    }

    pub fn inform(&self, text: impl AsRef<str>) {
        self.report(Notice::Info, text.as_ref());
    }

    pub fn warn(&self, text: impl AsRef<str>) {
        self.report(Notice::Warning, text.as_ref());
    }

    fn report(&self, notice: Notice, text: &str) {
        tracing::info!("{text}");
        (self.reporter)(notice, redact::masked(text));
    }

    /// Fails once the operation is cancelled or out of time.
    pub fn may_continue(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::new("cancelled").with_kind(ErrorKind::Cancelled));
        }
        if Instant::now() >= *lock(&self.deadline) {
            let limit = humantime::format_duration(lock(&self.timeout).duration());
            return Err(Error::new(format!("timed out after {limit}"))
                .with_kind(ErrorKind::TimedOut)
                .with_hint("To allow longer, set the resource option `customTimeouts`."));
        }
        Ok(())
    }

    /// Resolves, with the reason, when the operation is cancelled or out of time.
    pub async fn interrupted(&self) -> Error {
        loop {
            if let Err(reason) = self.may_continue() {
                return reason;
            }
            let deadline = *lock(&self.deadline);
            let _ = tokio::time::timeout_at(deadline, self.cancel.cancelled()).await;
        }
    }

    /// Runs `work`, abandoning it on interruption. Not for writes: see [`Self::finishing`].
    pub async fn interruptible<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            reason = self.interrupted() => Err(reason),
            done = work => Ok(done),
        }
    }

    /// Starts `write` only if the operation may continue, and then gives it a few seconds past
    /// an interruption, because its answer may hold the only copy of an ID.
    pub async fn finishing<T>(&self, write: impl Future<Output = T>) -> Result<T> {
        const PATIENCE: Duration = Duration::from_secs(5);
        self.may_continue()?;
        let given_up = async {
            let reason = self.interrupted().await;
            tokio::time::sleep(PATIENCE).await;
            reason
        };
        tokio::select! {
            done = write => Ok(done),
            reason = given_up => Err(reason),
        }
    }

    pub async fn sleep(&self, duration: Duration) -> Result<()> {
        self.interruptible(tokio::time::sleep(duration.min(LONGEST_TIMEOUT))).await
    }

    /// Sleeps because the vendor asked for it, moving a default deadline by as much.
    pub async fn sleep_throttled(&self, duration: Duration) -> Result<()> {
        if matches!(*lock(&self.timeout), Timeout::Default(_)) {
            self.postpone(duration);
        }
        self.sleep(duration).await
    }
}

/// Locks `mutex` even if a panicking call held it: one call's panic must not end the others.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
