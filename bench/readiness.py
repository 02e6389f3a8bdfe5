"""What `readiness` costs on a cluster of 1,000 objects, and on one of 10,000."""

import base64
import gzip
import json
import os
import select
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bench.common import MB, PLUGIN, ROOT, Json, Sandbox, peak_memory, sandbox, table

RUNS = 3
OLD_SERVER = ROOT / ".tools" / "kubernetes-1.24" / "bin"
POD = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "example/web:1"}]}
OWNER = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "1"}


class Cost(NamedTuple):
    cpu: float
    wall: float
    memory: float
    output: bytes


def helm_release(name: str) -> Json:
    service = "---\napiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: []}\n"
    release = {"name": name, "namespace": "default", "version": 1, "manifest": service * 100}
    release["info"] = {"status": "deployed"}
    packed = base64.b64encode(gzip.compress(json.dumps(release).encode()))
    labels = {"owner": "helm", "status": "deployed", "name": name, "version": "1"}
    return {
        "metadata": {"name": f"sh.helm.release.v1.{name}.v1", "labels": labels},
        "type": "helm.sh/release.v1",
        "data": {"release": base64.b64encode(packed).decode()},
    }


def add(box: Sandbox, number: int) -> None:
    """Of each 100 objects, 60 are pods, 2 Helm releases, and 38 CronJobs, 4 of them outdated."""
    name, place = f"object-{number}", number % 100
    body: Json
    if place < 60:
        metadata = {"name": name, "ownerReferences": [OWNER | {"controller": True}]}
        api, plural, body = "api/v1", "pods", {"metadata": metadata, "spec": POD}
    elif place < 62:
        api, plural, body = "api/v1", "secrets", helm_release(name)
    else:
        spec = {"schedule": "0 3 * * *", "jobTemplate": {"spec": {"template": {"spec": POD}}}}
        api = "apis/batch/v1beta1" if place >= 96 else "apis/batch/v1"
        plural, body = "cronjobs", {"metadata": {"name": name}, "spec": spec}
    box.call(f"/vendor/kubernetes/{api}/namespaces/default/{plural}", body)


def run(command: list[str], env: dict[str, str]) -> Cost:
    start = time.monotonic()
    # The report is larger than the pipe, so the process is still there to be measured.
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, pipesize=4096) as process:
        assert process.stdout
        select.select([process.stdout], [], [])
        memory = peak_memory(process.pid)
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, memory, output)


def row(tool: str, objects: int, cost: Cost, found: int) -> list[str]:
    times = [f"{seconds:.2f} s" for seconds in (cost.cpu, cost.wall)]
    return [
        tool,
        f"{objects:,}",
        *times,
        f"{cost.memory / MB:.0f} MB",
        f"{found} of {objects // 25}",
    ]


def report() -> None:
    rows, made = [], 0
    with sandbox("kubernetes", OLD_SERVER) as box, TemporaryDirectory() as home:
        for objects in (1_000, 10_000):
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda number: add(box, number), range(made, objects)))
            made, env = objects, box.env | {"HOME": home}
            command = [str(PLUGIN), "readiness", "--target", "1.25", "--format", "json"]
            cost = min(run(command, env) for _ in range(RUNS))
            findings = json.loads(cost.output)["clusters"][0]["findings"]
            found = sum(finding["key"].startswith("removed-api:") for finding in findings)
            rows.append(row("flotilla", objects, cost, found))
    header = ["Tool", "Objects", "CPU", "Elapsed", "Peak memory", "Outdated objects found"]
    table("Readiness", header, rows)


if __name__ == "__main__":
    report()
