"""The plugin's peak memory for manifests near the size limit.

To run it alone: `.tools/venv/bin/python -m bench.memory`, with `.tools/bin` on the PATH.
`BENCH_PROFILE=debug` measures the debug build.
"""

import json
from collections.abc import Callable

from bench.common import MB, Json, Plugin, peak_memory, plugin, sandbox, table

LIMIT = 256 * MB
TOKEN = "outscale:OksManifest"
DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.bench.test"},
    "spec": {
        "group": "bench.test",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {
                    "openAPIV3Schema": {
                        "type": "object",
                        "x-kubernetes-preserve-unknown-fields": True,
                    }
                },
            }
        ],
    },
}

Manifest = Callable[[str], str]


def tiny_maps(objects: int) -> Manifest:
    maps = ",".join(["{a: 1}"] * (1_100_000 // objects))
    head = "---\napiVersion: bench.test/v1\nkind: Widget\n"
    return lambda version: "".join(
        f"{head}metadata: {{name: w{number}}}\nspec:\n  version: {version}\n  maps: [{maps}]\n"
        for number in range(objects)
    )


def secrets(objects: int, keys: int) -> Manifest:
    width = 6_000_000 // (objects * keys) - len("  key-0000: \n")

    def secret(number: int, version: str) -> str:
        head = f"---\napiVersion: v1\nkind: Secret\nmetadata: {{name: s{number}}}\nstringData:\n"
        values = (f"{version}-{number}-{key}-".ljust(width, "x") for key in range(keys))
        return head + "".join(f"  key-{key:04}: {value}\n" for key, value in enumerate(values))

    return lambda version: "".join(secret(number, version) for number in range(objects))


def check(ours: Plugin, inputs: Callable[[str], Json]) -> None:
    ours.check(TOKEN, inputs("old"))


def life(ours: Plugin, inputs: Callable[[str], Json]) -> None:
    """Create, refresh, and an update of every object, all in one process."""
    state = ours.create(TOKEN, inputs("old"))
    ours.refresh(state)
    ours.update(TOKEN, state, inputs("new"))


CASES = [
    ("Tiny maps, in one object", tiny_maps(1), check),
    ("Tiny maps, in 77 objects", tiny_maps(77), life),
    ("Secrets: 10 of one value", secrets(10, 1), life),
    ("Secrets: 60 of 1,000 values", secrets(60, 1000), life),
]


def measure(manifest: Manifest, work: Callable[[Plugin, Callable[[str], Json]], None]) -> float:
    with sandbox("outscale") as box, plugin(box) as ours:
        cluster = {"clusterId": ours.oks_cluster()}
        ours.create(TOKEN, cluster | {"manifest": json.dumps(DEFINITION)})
        work(ours, lambda version: cluster | {"manifest": manifest(version)})
        return peak_memory(ours.pid)


def report() -> None:
    rows = (
        [
            name,
            f"{len(manifest('old')) / MB:.1f} MB",
            "Check" if work is check else "Create, refresh, update",
            f"{(peak := measure(manifest, work)) / MB:.0f} MB",
            "met" if peak < LIMIT else "**missed**",
        ]
        for name, manifest, work in CASES
    )
    table("Large manifests", ["Manifest", "Size", "Calls", "Peak memory", "Under 256 MB"], rows)


if __name__ == "__main__":
    report()
