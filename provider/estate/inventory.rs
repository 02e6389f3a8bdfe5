//! The command `inventory`: every cluster that the credentials reach, and what it runs.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::table::{Format, render};
use crate::operation::{Error, Notice, Operation, Result, Timeout};
use crate::readiness::Summary;
use crate::resource::{Context, Provider};
use crate::{azure, clusters, gke, outscale, qovery};

const MODULES: [&str; 5] = ["azure", "gke", "outscale", "qovery", "upgrade"];
const LONGEST_LISTING: Duration = Duration::from_secs(600);

pub struct Inventory {
    pub text: String,
    /// Why `text` may lack some clusters.
    pub errors: Vec<Error>,
}

/// With no `modules`, it takes all that have credentials. `locations` are Google Cloud regions.
pub async fn inventory(
    provider: &Provider,
    modules: &[String],
    locations: &[String],
    format: Format,
    tell: fn(&str),
) -> Result<Inventory> {
    // Both modules reach their clusters through a kubeconfig.
    let named = modules.iter().map(|it| if it == "kubernetes" { "upgrade" } else { it.as_str() });
    let named: Vec<_> = named.collect();
    if let Some(unknown) = named.iter().find(|name| !MODULES.contains(name)) {
        return Err(Error::new(format!("there is no module `{unknown}`"))
            .with_hint(format!("The modules are: {}.", MODULES.join(", "))));
    }
    let reporter = Arc::new(move |notice, message: String| {
        if notice == Notice::Warning {
            tell(&format!("warning: {message}"));
        }
    });
    let operation =
        Operation::new(Timeout::Default(LONGEST_LISTING), CancellationToken::new(), reporter);
    let (cx, is_asked) = (&provider.command_context(operation), !named.is_empty());

    let chosen = MODULES.into_iter().filter(|module| !is_asked || named.contains(module));
    let listings = chosen.map(|module| async move {
        if !is_asked
            && let Err(error) = provider.identity(cx, module).await
            && error.status().is_none()
            && !error.may_pass()
        {
            tell(&format!("skipping {module}: {}", error.message()));
            return Ok(Vec::new());
        }
        list(cx, module, locations).await.map_err(|error| error.during(format!("listing {module}")))
    });
    let (mut clusters, mut errors) = (Vec::new(), Vec::new());
    for listing in join_all(listings).await {
        match listing {
            Ok(found) => clusters.extend(found),
            Err(error) => errors.push(error),
        }
    }
    clusters.sort_by(|a, b| (a.platform, &a.name).cmp(&(b.platform, &b.name)));
    Ok(Inventory { text: written(&clusters, format), errors })
}

async fn list(cx: &Context, module: &str, locations: &[String]) -> Result<Vec<Summary>> {
    match module {
        "azure" => azure::inventory(cx).await,
        "gke" => gke::inventory(cx, locations).await,
        "outscale" => outscale::inventory(cx).await,
        "qovery" => qovery::inventory(cx).await,
        _ => clusters::inventory(cx).await,
    }
}

fn written(clusters: &[Summary], format: Format) -> String {
    if format == Format::Json {
        return format!("{:#}", json!({ "clusters": clusters }));
    }
    let row = |it: &Summary| {
        let [version, oldest, next, end] =
            [&it.version, &it.oldest_node, &it.next_version, &it.end_of_life]
                .map(|cell| cell.clone().unwrap_or_else(|| "-".to_owned()));
        [it.platform.to_owned(), it.name.clone(), version, oldest, next, end]
    };
    let header = ["Platform", "Cluster", "Version", "Oldest node", "Next version", "End of life"];
    render(format, header, &clusters.iter().map(row).collect::<Vec<_>>())
}
