"""Two environments of one shop, on a cluster that exists already."""

import pulumi
from pulumi_flotilla import qovery

REPOSITORY = "https://github.com/example/shop.git"

config = pulumi.Config()
organization_id = config.require("organizationId")
cluster = qovery.get_cluster_output(
    organization_id=organization_id, name=config.require("clusterName")
)
project = qovery.Project("shop", organization_id=organization_id)


def deploy(stage: str, mode: qovery.EnvironmentMode, branch: str) -> pulumi.Output[str]:
    """Runs `branch` in an environment of its own, and returns its URL."""
    environment = qovery.Environment(stage, project_id=project.id, cluster_id=cluster.id, mode=mode)
    database = qovery.Database(
        f"{stage}-orders",
        environment_id=environment.id,
        type=qovery.DatabaseType.POSTGRESQL,
        version="16",
        mode=qovery.DatabaseMode.CONTAINER,
    )
    url = pulumi.Output.format(
        "postgres://{}:{}@{}/postgres", database.login, database.password, database.internal_host
    )
    web = qovery.Application(
        f"{stage}-web",
        environment_id=environment.id,
        git_repository={"url": REPOSITORY, "branch": branch},
        dockerfile_path="Dockerfile",
        ports=[{"internal_port": 8080, "publicly_accessible": True}],
        healthchecks={"readiness_probe": {"type": {"http": {"port": 8080, "path": "/ready"}}}},
        secrets=[{"key": "DATABASE_URL", "value": url}],
    )
    report = qovery.Job(
        f"{stage}-report",
        environment_id=environment.id,
        source={
            "docker": {
                "dockerfile_path": "Dockerfile",
                "git_repository": {"url": REPOSITORY, "branch": branch},
            }
        },
        schedule={"cronjob": {"schedule": "30 2 * * *", "command": {"arguments": ["report"]}}},
        healthchecks={},
        environment_variables=[{"key": "WEB_HOST", "value": web.internal_host}],
        secrets=[{"key": "DATABASE_URL", "value": url}],
    )
    qovery.Deployment(
        stage,
        environment_id=environment.id,
        desired_state="RUNNING",
        triggers=[each.revision for each in (project, environment, database, web, report)],
    )
    return pulumi.Output.format("https://{}", web.external_host)


pulumi.export("staging", deploy("staging", qovery.EnvironmentMode.STAGING, "main"))
pulumi.export("production", deploy("production", qovery.EnvironmentMode.PRODUCTION, "release"))
