//! Reads side by side, but not so many that an API is flooded.

use futures::{StreamExt, TryStreamExt};

use crate::operation::Result;

pub const READS_AT_ONCE: usize = 8;

/// Runs `reads` a few at a time, and returns their results in order.
pub async fn in_parallel<T>(reads: Vec<impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
    futures::stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await
}
