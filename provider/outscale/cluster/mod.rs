//! `OksCluster`.

mod followers;
mod model;
mod preflight;
mod steps;
mod upgrade;
mod volumes;

use std::net::Ipv4Addr;
use std::time::Duration;

use async_trait::async_trait;
use ipnet::Ipv4Net;
use serde_json::{Value as Json, json};

pub use self::model::{OksCluster, OksWeekDay};
use self::model::{OksClusterAdmissionFlags, Outputs, Query};
use super::changes::{Changes, changes, clear_unconfirmed_quirks, refuse_replacing_protected};
use super::kubeconfig::{default_request, is_fresh};
use super::records::{CLUSTERS, Records};
use super::rules::{overlap, short_subregion, version};
use crate::net::read_only;
use crate::operation::{During, Result};
use crate::resource::{
    Advice, Case, Change, Context, Description, Differences, Findings, Listed, Live, Moment,
    Resource, Saved,
};

const SINGLE_MASTER: &str = "cp.mono.master";
const RENEWAL_PATIENCE: Duration = Duration::from_secs(15);
const IMMUTABLE: &[&str] = &[
    "name",
    "projectId",
    "cidrPods",
    "cidrService",
    "clusterDns",
    "adminLbu",
    "cpMultiAz",
    "cpSubregions",
];
const EXAMPLE: &str = "\
projectId: 5c1d3a52-7b0e-4f6a-9d38-2e8f41b7c690
version: \"1.32\"
cidrPods: 10.91.0.0/16
cidrService: 10.92.0.0/16
adminWhitelists: [203.0.113.7]
";

#[async_trait]
impl Resource for OksCluster {
    type Outputs = Outputs;
    type Query = Query;

    fn describe() -> Description {
        Description::new("outscale", "OksCluster")
            .alias("outscale:index/oksCluster:OksCluster")
            .unique_by(&["projectId", "name"])
            .timeout_minutes(60)
            .preflight_on("version", &[])
            .example(EXAMPLE)
    }

    fn check(&self, old: Option<&Self>, findings: &mut Findings) {
        if let Some(old) = old {
            upgrade::warn_of_downgrade(self, old, findings);
        }
        findings.at_most_one(&["maintenanceWindow", "autoMaintenances"]);
        if self.name == "default" {
            findings.fail("name", "must not be `default`, which OKS reserves");
        }
        self.check_networks(findings);
        self.check_spread(findings);
    }

    fn diff(&self, saved: &Saved<Self>, differences: &mut Differences) {
        if !differences.replaces() {
            upgrade::judge(self, &saved.last_seen, differences);
        } else if saved.last_seen.disable_api_termination {
            refuse_replacing_protected(differences, IMMUTABLE);
        }
    }

    async fn preview(&self, cx: &Context, saved: Option<&Saved<Self>>) -> Result<()> {
        if let Some(Saved { last_seen: seen, .. }) = saved
            && version(&self.version) <= version(&seen.version)
            && self.control_planes.is_some()
            && self.control_planes != seen.control_planes
        {
            cx.warn(upgrade::RESIZE_MAY_UPGRADE);
        }
        Ok(())
    }

    async fn preflight(
        &self,
        cx: &Context,
        saved: Option<&Saved<Self>>,
        moment: Moment,
    ) -> Result<()> {
        preflight::run(cx, self, saved, moment).await
    }

    async fn create(&self, cx: &Context) -> Result<()> {
        let mut body = self.body();
        if let Some(subregions) = &self.cp_subregions {
            body["cp_subregions"] = subregions.iter().map(|name| short_subregion(name)).collect();
        }
        CLUSTERS.open(cx, "")?.create(cx, &body, &[("project_id", &self.project_id)]).await
    }

    async fn read(cx: &Context, saved: &Saved<Self>) -> Result<Option<Live<Self>>> {
        let clusters = CLUSTERS.open(cx, &saved.outputs.api_region)?;
        let account = saved.outputs.account_id.as_deref();
        let Some(cluster) = clusters.get_saved(cx, &saved.id, account).await? else {
            return Ok(None);
        };
        clusters.oks.record_account(cx, account).await?;

        // OKS returns these two blocks even when they set nothing.
        let mut inputs: Self = Case::Snake.read(&cluster)?;
        if saved.inputs.admission_flags.is_none() {
            inputs.admission_flags.take_if(|flags| *flags == OksClusterAdmissionFlags::default());
        }
        if saved.inputs.auto_maintenances.is_none() {
            inputs.auto_maintenances.take_if(|windows| windows.enabled() == [false; 2]);
        }

        let mut kubeconfig = saved.outputs.kubeconfig.clone();
        if clusters.status(&cluster) == "ready" && !is_fresh(&kubeconfig) {
            kubeconfig = renewed(cx, &clusters, &saved.id, kubeconfig).await?;
        }
        let api_region = clusters.oks.region.clone();
        let outputs = Outputs { kubeconfig, api_region, ..Case::Snake.read(&cluster)? };
        let live = Live::new(inputs, outputs, clusters.readiness(&cluster));
        Ok(Some(live.with_created_at(&cluster["statuses"]["created_at"]).with_raw(cluster)))
    }

    async fn update(&self, cx: &Context, change: &Change<Self>) -> Result<()> {
        let clusters = CLUSTERS.open(cx, "")?;
        let mut changes = changes(self.body(), change.live.body());
        changes.retain(|name, _| !upgrade::FIELDS.contains(&name.as_str()));
        let had_quirks = change.earlier.iter().any(|earlier| earlier.quirks.is_some());
        clear_unconfirmed_quirks(&mut changes, change.resumed && had_quirks);

        let cluster = clusters.at_rest(cx, &change.raw).await?;
        let cluster = reconfigure(cx, &clusters, cluster, changes).await?;
        let upgraded = steps::run(cx, &clusters, cluster, self, change).await;
        clusters.healthy(upgraded.during("upgrading")?).map(drop)
    }

    async fn delete(cx: &Context, saved: &Saved<Self>) -> Result<()> {
        let clusters = CLUSTERS.open(cx, &saved.outputs.api_region)?;
        clusters.delete(cx, &saved.id, saved.outputs.account_id.as_deref()).await
    }

    async fn data_within(cx: &Context, saved: &Saved<Self>) -> Result<Vec<String>> {
        volumes::claims_on(cx, &saved.id, &saved.outputs.api_region).await
    }

    fn advice(_: &Saved<Self>) -> Advice {
        Advice::holds_data()
    }

    async fn list(cx: &Context, query: &Query) -> Result<Vec<Listed>> {
        let filter = query.project_id.as_deref().map(|id| ("project_id", id));
        CLUSTERS.open(cx, "")?.list(cx, filter.as_slice()).await
    }
}

impl OksCluster {
    fn is_stepwise(&self) -> bool {
        self.stepwise == Some(true)
    }

    fn body(&self) -> Json {
        let mut body = Case::Snake.body(self);
        if self.admission_flags.is_none() {
            body["admission_flags"] = Case::Snake.body(&OksClusterAdmissionFlags::default());
        }
        if let Some(windows) = body.get_mut("auto_maintenances") {
            complete_windows(windows);
        }
        body
    }

    fn check_networks(&self, findings: &mut Findings) {
        let Ok(services) = self.cidr_service.parse::<Ipv4Net>() else { return };
        if self.cidr_pods.parse().is_ok_and(|pods| overlap(pods, services)) {
            findings.fail("cidrService", "must not overlap `cidrPods`");
        }
        let dns = self.cluster_dns.as_deref().and_then(|dns| dns.parse::<Ipv4Addr>().ok());
        if dns.is_some_and(|dns| !services.contains(&dns)) {
            findings.fail("clusterDns", "must lie within `cidrService`");
        }
    }

    fn check_spread(&self, findings: &mut Findings) {
        let mut fail = |path, reason| findings.fail(path, reason).given(&["cpMultiAz"]);
        match (self.cp_multi_az, self.cp_subregions.as_ref().map_or(0, Vec::len)) {
            (true, 1..3) => fail("cpSubregions", "must name at least three when `cpMultiAz` is on"),
            (false, 2..) => fail("cpSubregions", "can name several only when `cpMultiAz` is on"),
            _ => {}
        }
        if self.cp_multi_az && self.control_planes.as_deref() == Some(SINGLE_MASTER) {
            fail("controlPlanes", "must have three masters when `cpMultiAz` is on");
        }
    }
}

/// A new kubeconfig. Where there is an `old` one, a refresh or update goes on without it.
async fn renewed(cx: &Context, clusters: &Records, id: &str, old: String) -> Result<String> {
    let brief = (!old.is_empty()).then(|| cx.limited_to(RENEWAL_PATIENCE));
    match default_request(id).issue(&clusters.oks, brief.as_ref().unwrap_or(cx)).await {
        Ok(issued) => Ok(issued.unwrap_or(old)),
        Err(error) if read_only::is_withheld(&error) => Ok(old),
        Err(error) if old.is_empty() => Err(error.during("fetching the kubeconfig")),
        Err(error) => {
            cx.may_continue()?;
            cx.warn(format!("`kubeconfig` was not renewed, and may expire: {}", error.message()));
            Ok(old)
        }
    }
}

/// OKS insists on both windows. One that is not given is off.
fn complete_windows(windows: &mut Json) {
    for name in ["minor_upgrade_maintenance", "patch_upgrade_maintenance"] {
        if windows[name].is_null() {
            windows[name] = json!({"enabled": false});
        }
    }
}

/// Writes the changes that need no upgrade.
async fn reconfigure(
    cx: &Context,
    clusters: &Records,
    mut cluster: Json,
    mut changes: Changes,
) -> Result<Json> {
    // The two kinds of maintenance setting cannot share a request.
    if let Some((name, mut windows)) = changes.remove_entry("auto_maintenances") {
        complete_windows(&mut windows);
        cluster = clusters.patch(cx, cluster, Changes::from_iter([(name, windows)])).await?;
    }
    clusters.patch(cx, cluster, changes).await
}
