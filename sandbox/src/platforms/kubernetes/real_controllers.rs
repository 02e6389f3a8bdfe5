//! Runs `kube-controller-manager` and `system-upgrade-controller` in place of their stand-ins.

use std::sync::Arc;

use serde_json::json;
use tokio::sync::watch;

use super::api_server::{ApiServer, TOKEN};
use super::egress::ChannelProxy;
use super::kubeconfig;
use super::script::Script;
use crate::host::Host;
use crate::platform::Result;
use crate::process::Process;

/// It leads past the sandbox's proxy, so their requests are neither logged nor faulted.
const KUBECONFIG: &str = "controllers.kubeconfig";
/// Each of these controllers talks to the API server alone. The one for nodes is left out, as it
/// would find that no kubelet reports.
const MANAGER: &str = "--secure-port=0 --leader-elect=false --kube-api-qps=200 --kube-api-burst=400
    --controllers=clusterrole-aggregation,daemonset,deployment,garbagecollector,job,namespace,\
    pv-protection,pvc-protection,replicaset,serviceaccount,statefulset,ttl-after-finished";
const UPGRADER: &str =
    "--name=system-upgrade-controller --namespace=system-upgrade --node-name=node-1";

pub struct RealControllers {
    api: Arc<ApiServer>,
    upgrader: Arc<Process>,
    proxy_variables: Vec<(&'static str, String)>,
}

impl RealControllers {
    /// Returns when both are at work.
    pub async fn start(
        host: &mut Host,
        api: Arc<ApiServer>,
        scripts: watch::Receiver<Script>,
    ) -> Result<Self> {
        let mut find = |program, flags: &str| {
            let flags = flags.split_whitespace().map(str::to_owned);
            let flags = flags.chain([format!("--kubeconfig={KUBECONFIG}")]).collect();
            // The user has asked for them, so the sandbox does not go on without.
            host.process(program, flags).map_err(|error| format!("--real-controllers: {error}"))
        };
        let manager = find("kube-controller-manager", MANAGER)?;
        let upgrader = find("system-upgrade-controller", UPGRADER)?;
        let user = json!({ "token": TOKEN });
        let config = kubeconfig(&host.authority, &api.origin, ["admin", "sandbox"], user)?;
        std::fs::write(host.folder().join(KUBECONFIG), config)?;
        let proxy_variables = ChannelProxy::start(host.folder(), scripts).await?;

        api.ready().await?;
        api.clone().announce_changes("/api/v1/pods");
        manager.start().await?;
        let controllers = Self { api, upgrader, proxy_variables };
        controllers.start_upgrader(&Script::default()).await?;
        let account = "/api/v1/namespaces/default/serviceaccounts/default";
        controllers.api.wait_until(account, &manager, |_| true).await?;
        Ok(controllers)
    }

    /// Stops or restarts the upgrade controller, if the `new` script needs that.
    pub async fn follow(&self, old: &Script, new: &Script) -> Result<()> {
        if new.absent {
            self.upgrader.kill().await;
        } else if old.absent || old.pod_retries != new.pod_retries {
            self.start_upgrader(new).await?;
        }
        Ok(())
    }

    async fn start_upgrader(&self, script: &Script) -> Result<()> {
        let announcements = "/api/v1/namespaces/default/events?fieldSelector=reason=Started";
        self.api.delete(announcements).await?;
        let mut variables = self.proxy_variables.clone();
        variables.push(("SYSTEM_UPGRADE_JOB_BACKOFF_LIMIT", script.pod_retries.to_string()));
        self.upgrader.start_with(&variables).await?;
        let has_started = |events: &serde_json::Value| events["items"][0].is_object();
        self.api.wait_until(announcements, &self.upgrader, has_started).await
    }
}
