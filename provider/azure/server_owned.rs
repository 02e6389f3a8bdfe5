//! The fields that Azure's API description marks as read-only, and the labels that Azure adds.

pub const FIELDS: &[&str] = &[
    ".id",
    ".name",
    ".type",
    "systemData",
    "eTag",
    "provisioningState",
    "status",
    "autoUpgradeProfileId",
    "autoUpgradeProfileStatus",
    "fqdn",
    "portalFqdn",
    "hubProfile.kubernetesVersion",
    "principalId",
    "tenantId",
    "clientId",
    "fleet.azure.com/*",
    // We omit this field only while it has the value that Azure fills in.
    "maxConcurrency",
];
