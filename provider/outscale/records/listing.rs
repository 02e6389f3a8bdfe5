//! Finds records, across pages.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::Records;
use crate::json::{items, text};
use crate::operation::{During, Operation, Result};
use crate::resource::Listed;

const PAGE_SIZE: &str = "100";

impl Records {
    pub async fn list(&self, op: &Operation, filters: &[(&str, &str)]) -> Result<Vec<Listed>> {
        let listed =
            |(id, record): (String, Json)| Listed { id, name: text(&record["name"]).into() };
        Ok(self.all(op, filters).await?.into_iter().map(listed).collect())
    }

    /// The records with exactly this name. OKS's own `name` filter may match loosely.
    pub(super) async fn named(
        &self,
        op: &Operation,
        name: &str,
        filters: &[(&str, &str)],
    ) -> Result<Option<Json>> {
        let all = self.all(op, filters).await.during(format!("looking for `{name}`"))?;
        Ok(all.into_values().find(|record| record["name"] == name))
    }

    /// Every live record that passes `filters`, by ID. OKS pages by cursor or by number.
    pub async fn all(
        &self,
        op: &Operation,
        filters: &[(&str, &str)],
    ) -> Result<BTreeMap<String, Json>> {
        let in_a_project = filters.iter().any(|(name, _)| *name == "project_id");
        let path: &[&str] = match self.kind.route {
            "clusters" if !in_a_project => &["clusters", "all"],
            route => &[route],
        };
        let key = format!("{}s", self.kind.key);
        let is_page = |answer: &Json| {
            answer[&key].as_array().is_some_and(|all| all.iter().all(|it| it["id"].is_string()))
        };
        let mut found = BTreeMap::new();
        let mut position: Option<(&str, String)> = None;
        loop {
            let mut request =
                self.oks.api.get(path).query("limit", PAGE_SIZE).query("deleted", "false");
            let position_in_query = position.as_ref().map(|(name, value)| (*name, value.as_str()));
            for (name, value) in filters.iter().copied().chain(position_in_query) {
                request = request.query(name, value);
            }
            let answer = request.expecting("a list", is_page).fetch(op).await?;
            let known = found.len();
            let page = items(&answer[&key]).iter();
            found.extend(page.map(|record| (text(&record["id"]).to_owned(), record.clone())));
            position = next_page(&answer["Pagination"], found.len());
            if position.is_none() || found.len() == known {
                found.retain(|_, record| self.status(record) != "deleted");
                return Ok(found);
            }
        }
    }
}

fn next_page(pagination: &Json, seen: usize) -> Option<(&'static str, String)> {
    if let Some(cursor) = pagination["cursor"]["next_cursor"].as_str() {
        return Some(("cursor", cursor.to_owned()));
    }
    let (page, total) =
        (pagination["offset"]["page"].as_u64()?, pagination["offset"]["total"].as_u64()?);
    (total > seen as u64).then(|| ("page", page.saturating_add(1).to_string()))
}
