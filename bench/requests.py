"""The requests that the life of one environment of 20 containers costs, under the real CLI."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.common import Json, sandbox, table
from bench.stacks import cli_seconds, run

CONTAINERS = 20
# Qovery's Terraform provider 0.86, measured on the same objects.
TERRAFORM = {"Create": 508, "Refresh": 215, "A new tag on all 20": 263, "Destroy": 52}


def resource(kind: str, /, **properties: object) -> Json:
    return {"type": f"flotilla:qovery:{kind}", "properties": properties}


def program(organization: str, tag: str) -> Json:
    def entries(prefix: str, count: int) -> list[Json]:
        return [{"key": f"{prefix}{number}", "value": "some-value"} for number in range(count)]

    container = resource(
        "Container",
        environmentId="${environment.id}",
        registryId="${registry.id}",
        imageName="example/web",
        tag=tag,
        healthchecks={},
        environmentVariables=entries("VARIABLE_", 10),
        secrets=entries("SECRET_", 2),
    )
    names = [f"web{number}" for number in range(CONTAINERS)]
    role = "arn:aws:iam::123456789012:role/qovery"
    return dict.fromkeys(names, container) | {
        "credentials": resource("AwsCredentials", organizationId=organization, roleArn=role),
        "cluster": resource(
            "Cluster",
            organizationId=organization,
            credentialsId="${credentials.id}",
            cloudProvider="AWS",
            region="eu-west-3",
            instanceType="T3A_MEDIUM",
        ),
        "project": resource("Project", organizationId=organization),
        "registry": resource(
            "ContainerRegistry",
            organizationId=organization,
            kind="DOCKER_HUB",
            url="https://docker.io",
        ),
        "environment": resource(
            "Environment", projectId="${project.id}", clusterId="${cluster.id}"
        ),
        "deployment": resource(
            "Deployment",
            environmentId="${environment.id}",
            desiredState="RUNNING",
            triggers=[f"${{{name}.revision}}" for name in names],
        ),
    }


def report() -> None:
    counts = []
    with sandbox("qovery") as box, TemporaryDirectory() as folder:
        box.call("/clock", {"speed": 1})
        organization = box.env["FLOTILLA_SANDBOX_QOVERY_ORG"]
        for tag, command in [("v1", "up"), ("v1", "refresh"), ("v2", "up"), ("v2", "destroy")]:
            project = {"name": "bench", "runtime": "yaml", "resources": program(organization, tag)}
            Path(folder, "Pulumi.yaml").write_text(json.dumps(project))
            cli_seconds(box, folder, ["stack", "select", "--create", "bench"])
            before = box.call("/requests/count")
            run(box, folder, [command, "--yes", "--skip-preview"])
            counts.append(box.call("/requests/count") - before)
    rows = [*zip(TERRAFORM, TERRAFORM.values(), counts, strict=True)]
    rows.append(("All four", sum(TERRAFORM.values()), sum(counts)))
    header = ["Step", "Qovery's Terraform provider 0.86", "Flotilla"]
    table("Requests", header, ([step, f"{theirs:,}", f"{own:,}"] for step, theirs, own in rows))


if __name__ == "__main__":
    report()
