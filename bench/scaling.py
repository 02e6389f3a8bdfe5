"""The plugin's CPU time for one large resource, against one a tenth of its size."""

import json
from collections.abc import Callable

from bench.common import Json, Plugin, cpu_seconds, plugin, sandbox, table

RUNS = 3


def life(ours: Plugin, token: str, inputs: Callable[[str], Json]) -> float:
    """Create, refresh, and an update of one value: the least of a few runs."""
    seconds = []
    for _ in range(RUNS):
        start = cpu_seconds(ours.pid)
        state = ours.create(token, inputs("old"))
        ours.refresh(state)
        ours.update(token, state, inputs("new"))
        seconds.append(cpu_seconds(ours.pid) - start)
        ours.delete(state)
    return min(seconds)


def variables(count: int) -> float:
    with sandbox("qovery") as box, plugin(box) as ours:
        container = ours.qovery_environment(box.env["FLOTILLA_SANDBOX_QOVERY_ORG"])
        fixed = [{"key": f"KEY_{number}", "value": f"value {number}"} for number in range(1, count)]

        def inputs(value: str) -> Json:
            return container | {"environmentVariables": [*fixed, {"key": "KEY", "value": value}]}

        return life(ours, "qovery:Container", inputs)


def manifest(size: int) -> float:
    with sandbox("outscale") as box, plugin(box) as ours:
        cluster_id = ours.oks_cluster()
        fixed = {f"key-{number:05}": "x" * 180 for number in range(size // 200)}

        def inputs(value: str) -> Json:
            header = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "large"}}
            text = json.dumps(header | {"data": fixed | {"key": value}}, indent=1)
            return {"clusterId": cluster_id, "manifest": text}

        return life(ours, "outscale:OksManifest", inputs)


def row(work: str, small: float, large: float) -> list[str]:
    return [work, f"{small * 1000:.0f} ms", f"{large * 1000:.0f} ms", f"{large / small:.1f}"]


def report() -> None:
    rows = [
        row("100 against 1,000 variables", variables(100), variables(1000)),
        row("A 100 KB against a 1 MB manifest", manifest(100_000), manifest(1_000_000)),
    ]
    table("Large resources", ["Ten times the work", "Small", "Large", "Ratio"], rows)
