"""A program as it was written for pulumi-qovery."""

import os

import ediri_qovery as qovery
import pulumi

organization = qovery.get_organization(id=os.environ["FLOTILLA_SANDBOX_QOVERY_ORG"])
credentials = qovery.AwsCredentials(
    "aws",
    organization_id=organization.id,
    access_key_id="AKIAOLDEXAMPLE",
    secret_access_key="hush-aws-key",
)
cluster = qovery.Cluster(
    "cluster",
    organization_id=organization.id,
    credentials_id=credentials.id,
    cloud_provider="AWS",
    region="eu-west-3",
    instance_type="T3A_MEDIUM",
)
registry = qovery.ContainerRegistry(
    "registry",
    organization_id=organization.id,
    kind="DOCKER_HUB",
    url="https://docker.io",
    config={"username": "shop", "password": "hush-registry-password"},
)
project = qovery.Project("shop", organization_id=organization.id)
environment = qovery.Environment(
    "production",
    project_id=project.id,
    cluster_id=cluster.id,
    environment_variables=[{"key": "LOG_LEVEL", "value": "warn"}],
)
database = qovery.Database(
    "orders",
    environment_id=environment.id,
    type="POSTGRESQL",
    version="16",
    mode="CONTAINER",
)
web = qovery.Container(
    "web",
    environment_id=environment.id,
    registry_id=registry.id,
    image_name="example/shop",
    tag="1.0",
    healthchecks={},
    ports=[{"internal_port": 8080, "publicly_accessible": True, "is_default": True}],
    secrets=[{"key": "DATABASE_PASSWORD", "value": database.password}],
)
qovery.Deployment(
    "deployment",
    environment_id=environment.id,
    desired_state="RUNNING",
    opts=pulumi.ResourceOptions(depends_on=[database, web]),
)

pulumi.export("host", web.external_host)
