"""Prints the table of the APIs that Kubernetes releases remove. `make removed-apis` saves it.

Each beta and alpha type in k8s.io/api states its own life cycle. A later tag can postpone a removal
or lack the type, so the newest tag of every minor version is read, oldest first.
"""

import io
import re
import subprocess
import urllib.request
import zipfile
from dataclasses import dataclass

# CustomResourceDefinition and APIService have modules of their own.
MODULES = ("k8s.io/api", "k8s.io/apiextensions-apiserver", "k8s.io/kube-aggregator")
FIRST_WITH_LIFE_CYCLES = 19
LIFE_CYCLE_FILE = "zz_generated.prerelease-lifecycle.go"
RELEASE = re.compile(
    r"\(in \*(\w+)\) APILifecycle(\w+)\(\) \(major, minor int\) \{\s*return 1, (\d+)"
)
SUCCESSOR = re.compile(
    r'\(in \*(\w+)\) APILifecycleReplacement\(\).*\s*return .*Group: "(.*?)", Version: "(\w+)"'
)


@dataclass
class LifeCycle:
    introduced: int
    deprecated: int
    removed: int
    successor: str


Table = dict[tuple[str, str], LifeCycle]


def fetch(module: str, file: str) -> bytes:
    proxies = subprocess.check_output(["go", "env", "GOPROXY"], text=True)
    proxy = re.split("[,|]", proxies.strip())[0]
    with urllib.request.urlopen(f"{proxy}/{module}/@v/{file}") as answer:
        return bytes(answer.read())


def newest_tags(module: str) -> dict[int, str]:
    """By minor version."""
    listed = re.findall(r"^v0\.(\d+)\.(\d+)$", fetch(module, "list").decode(), re.MULTILINE)
    releases = sorted((int(minor), int(patch)) for minor, patch in listed)
    return {
        minor: f"v0.{minor}.{patch}" for minor, patch in releases if minor >= FIRST_WITH_LIFE_CYCLES
    }


def life_cycles(module: str, tag: str) -> Table:
    """Those of the kinds that are stored, which are the ones that have a list."""
    archive = zipfile.ZipFile(io.BytesIO(fetch(module, f"{tag}.zip")))
    table: Table = {}
    for path in (name for name in archive.namelist() if name.endswith(LIFE_CYCLE_FILE)):
        folder = path.rsplit("/", 1)[0]
        source, register = (archive.read(it).decode() for it in (path, f"{folder}/register.go"))
        group = re.findall(r'GroupName = "(.*)"', register)[0]
        minors = {(kind, event): int(minor) for kind, event, minor in RELEASE.findall(source)}
        successors = {kind: f"{new}/{version}" for kind, new, version in SUCCESSOR.findall(source)}
        for kind, event in minors:
            if event == "Removed" and (f"{kind}List", event) in minors:
                table[f"{group}/{folder.rsplit('/', 1)[1]}", kind] = LifeCycle(
                    minors[kind, "Introduced"],
                    minors[kind, "Deprecated"],
                    minors[kind, "Removed"],
                    successors.get(kind, "-"),
                )
    return table


def history(module: str) -> Table:
    table: Table = {}
    for minor, tag in newest_tags(module).items():
        present = life_cycles(module, tag)
        # An alpha can be dropped before the release that it announced.
        for dropped in table.keys() - present.keys():
            table[dropped].removed = min(table[dropped].removed, minor)
        table |= present
    return table


def main() -> None:
    table = {key: row for module in MODULES for key, row in history(module).items()}
    print("# Generated from k8s.io/api by `make removed-apis`. The numbers are minor versions.")
    print("# API version, kind, introduced, deprecated, removed, successor")
    print(f"newest\t{max(newest_tags(MODULES[0]))}")
    for (api_version, kind), it in sorted(table.items()):
        print(api_version, kind, it.introduced, it.deprecated, it.removed, it.successor, sep="\t")


if __name__ == "__main__":
    main()
