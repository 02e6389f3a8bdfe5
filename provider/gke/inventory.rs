//! The project's clusters, for the command `inventory`.

use super::address::{Address, CLUSTER, Place, last_segment};
use super::google::Google;
use super::object::Object;
use super::offer::Offer;
use super::version::Version;
use crate::json::text;
use crate::operation::Result;
use crate::readiness::Summary;
use crate::resource::Context;

/// Each region has an API of its own. With no `locations`, the provider's is asked.
pub async fn inventory(cx: &Context, locations: &[String]) -> Result<Vec<Summary>> {
    let named = locations.iter().map(|location| Some(location.as_str()));
    let mut summaries = Vec::new();
    for location in named.chain(locations.is_empty().then_some(None)) {
        summaries.extend(in_region(cx, cx.platform::<Google>()?.place(None, location)?).await?);
    }
    Ok(summaries)
}

async fn in_region(cx: &Context, place: Place) -> Result<Vec<Summary>> {
    let offer = Offer::of(cx, cx, &place).await?;
    let mut summaries = Vec::new();
    for cluster in Object::at(cx, Address::new(place.clone(), CLUSTER, ""))?.collection(cx).await? {
        let (name, version) =
            (last_segment(text(&cluster["name"])), text(&cluster["controlPlane"]["version"]));
        let address = Address::new(place.clone(), CLUSTER, &name);
        let pools = Object::at(cx, address.node_pool(""))?.collection(cx).await?;
        let oldest = pools.iter().filter_map(|pool| Version::parse(text(&pool["version"]))).min();
        let is_next = |it: &Version| {
            Version::parse(version)
                .is_some_and(|now| *it > now && it.minor.saturating_sub(now.minor) <= 1)
        };
        summaries.push(Summary {
            platform: "gke",
            name,
            id: address.to_string(),
            version: Some(version.to_owned()),
            oldest_node: oldest.map(|it| it.to_string()),
            next_version: offer.all().find(is_next).map(|it| it.to_string()),
            end_of_life: offer.find(version).and_then(|it| it.end_of_life_date.clone()),
        });
    }
    Ok(summaries)
}
