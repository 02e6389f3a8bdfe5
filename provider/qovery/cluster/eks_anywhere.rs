//! The definition and backups of a cluster that runs on EKS Anywhere.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::resource::Flag::ServerFilled;

/// Where a cluster's EKS Anywhere definition is, and how it is backed up.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterEksAnywhereParameters {
    /// The repository that holds the definition.
    git_repository: ClusterEksAnywhereGitRepository,
    /// The path of the definition's YAML file in the repository.
    #[schemars(length(min = 1))]
    yaml_file_path: String,
    /// Backups of the cluster.
    cluster_backup: Option<ClusterEksAnywhereBackup>,
}

/// The repository that holds an EKS Anywhere definition.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterEksAnywhereGitRepository {
    /// The repository's address.
    #[schemars(length(min = 1))]
    url: String,
    /// The ID of the `GitToken` that gives access to it.
    #[schemars(length(min = 1))]
    git_token_id: String,
    /// The branch. Unset, a new cluster gets the repository's main branch.
    #[schemars(transform = ServerFilled)]
    branch: Option<String>,
    /// The commit to use, if not the branch's newest.
    commit_id: Option<String>,
}

/// Backups of an EKS Anywhere cluster.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterEksAnywhereBackup {
    /// Whether they are made.
    #[schemars(extend("default" = true))]
    enabled: bool,
    /// The seconds that one may take.
    #[schemars(range(min = 1), extend("default" = 300))]
    timeout_seconds: u32,
    /// The name of the Kubernetes secret that holds etcd's certificates.
    certs_secret_name: Option<String>,
    /// Where they are kept.
    s3: ClusterEksAnywhereBackupBucket,
}

/// The S3 bucket that keeps a cluster's backups.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterEksAnywhereBackupBucket {
    /// The bucket's name.
    bucket: String,
    /// The bucket's region.
    region: String,
    /// The ARN of the IAM role that uploads them.
    role_arn: String,
    /// What the key of each backup starts with.
    key_prefix: Option<String>,
}
