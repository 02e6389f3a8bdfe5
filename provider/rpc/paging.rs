//! Cuts a List's matches into pages.

use tonic::Status;

use super::pulumi::ListRequest;
use super::pulumi::list_response::{Continuation, Response, Result as Item};
use crate::resource::Listed;

/// `matches` are sorted by ID. A token holds what is left of the limit and the last ID sent, so an
/// object that comes or goes between two pages makes no other repeat or go missing.
pub fn page(matches: Vec<Listed>, request: &ListRequest) -> Result<Vec<Response>, Status> {
    let (allowed, last) = match request.continuation_token.as_str() {
        "" => (usize::MAX, ""),
        token => (token.split_once(':'))
            .and_then(|(allowed, last)| Some((allowed.parse().ok()?, last)))
            .ok_or_else(|| Status::invalid_argument("the continuation token is not one of ours"))?,
    };
    let or_all = |size: i64| usize::try_from(size).ok().filter(|n| *n > 0).unwrap_or(usize::MAX);
    let allowed = allowed.min(or_all(request.limit));
    let mut left = matches.into_iter().filter(|each| each.id.as_str() > last).take(allowed);
    let page: Vec<_> = left.by_ref().take(or_all(request.page_size)).collect();
    let continuation = page.last().zip(left.next()).map(|(last, _)| {
        let continuation_token = format!("{}:{}", allowed - page.len(), last.id);
        Response::Continuation(Continuation { continuation_token })
    });
    let items = page.into_iter().map(|Listed { id, name }| Response::Result(Item { id, name }));
    Ok(items.chain(continuation).collect())
}
