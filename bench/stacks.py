"""What the plugin costs when the real CLI runs a large Qovery stack."""

import json
import resource
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench.common import MB, Json, Sandbox, cpu_seconds, peak_memory, plugin, sandbox, table

SERVICES_PER_ENVIRONMENT = 9
RUNS = 3
COMMANDS = {
    "up": ["up", "--yes", "--skip-preview"],
    "refresh": ["refresh", "--yes", "--skip-preview", "--expect-no-changes"],
    "preview": ["preview", "--expect-no-changes"],
}


class Cost(NamedTuple):
    """CPU seconds of the CLI and of the plugin, and the plugin's peak bytes."""

    cli: float
    ours: float
    memory: float


def program(size: int, container: Json, environment: Json) -> Json:
    """Environments of nine containers, each with a port, a variable and a secret."""
    resources = {}
    for number in range(size // (SERVICES_PER_ENVIRONMENT + 1)):
        name = f"env{number}"
        resources[name] = {"type": "flotilla:qovery:Environment", "properties": environment}
        for service in range(SERVICES_PER_ENVIRONMENT):
            properties = container | {
                "environmentId": f"${{{name}.id}}",
                "ports": [{"internalPort": 80, "publiclyAccessible": True}],
                "environmentVariables": [{"key": "COLOUR", "value": "green"}],
                "secrets": [{"key": "API_KEY", "value": f"key-of-{name}-{service}"}],
            }
            declared = {"type": "flotilla:qovery:Container", "properties": properties}
            resources[f"{name}web{service}"] = declared
    return {"name": "bench", "runtime": "yaml", "resources": resources}


def cli_seconds(box: Sandbox, folder: str, arguments: list[str], attach: str = "") -> float:
    """The CPU time of the CLI and its language host."""
    offline = ["SKIP_UPDATE_CHECK", "DISABLE_AUTOMATIC_PLUGIN_ACQUISITION"]
    env = box.env | {f"PULUMI_{name}": "true" for name in [*offline, "DISABLE_REGISTRY_RESOLVE"]}
    env |= {"PULUMI_HOME": f"{folder}/home", "PULUMI_DEBUG_PROVIDERS": attach}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["pulumi", "--non-interactive", *arguments]
    done = subprocess.run(command, check=False, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run(box: Sandbox, folder: str, arguments: list[str]) -> Cost:
    # Attached rather than launched, so that its time is not counted as the CLI's.
    with plugin(box) as attached:
        cli = cli_seconds(box, folder, arguments, f"flotilla:{attached.port}")
        return Cost(cli, cpu_seconds(attached.pid), peak_memory(attached.pid))


def measure(size: int) -> Iterator[list[str]]:
    with sandbox("qovery") as box, tempfile.TemporaryDirectory() as folder:
        with plugin(box) as helper:
            container = helper.qovery_environment(box.env["FLOTILLA_SANDBOX_QOVERY_ORG"])
        model = box.call(f"/vendor/qovery/environment/{container['environmentId']}")
        environment = {"projectId": model["project"]["id"], "clusterId": model["cluster_id"]}
        Path(folder, "Pulumi.yaml").write_text(json.dumps(program(size, container, environment)))
        cli_seconds(box, folder, ["stack", "init", "bench"])
        for name, arguments in COMMANDS.items():
            runs = [run(box, folder, arguments) for _ in range(1 if name == "up" else RUNS)]
            cli, ours, memory = sorted(runs, key=lambda it: it.ours)[len(runs) // 2]
            figures = [
                f"{cli:.1f} s",
                f"{ours:.2f} s",
                f"{memory / MB:.0f} MB",
            ]
            yield [f"`{name}`", f"{size:,}", *figures]


def report() -> None:
    header = ["Command", "Resources", "CLI's CPU", "Plugin's CPU", "Plugin's peak memory"]
    table("Large stacks", header, (row for size in (100, 1000) for row in measure(size)))
