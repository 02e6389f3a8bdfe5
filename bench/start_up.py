"""Size, and the time and memory from launch until the schema has been answered."""

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from bench.common import MB, PLUGIN, ROOT, channel, peak_memory, running, table

RUNS = 15
# What Terraform sets to start a provider.
TERRAFORM = {
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    "PLUGIN_PROTOCOL_VERSIONS": "5",
}


def evict(binary: Path) -> None:
    """A file that was just written is cached in large pieces, each of which counts as resident whole."""
    with binary.open("rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(binary: Path, method: str, address: Callable[[str], str]) -> list[str]:
    """`address` makes sense of the binary's first line."""
    evict(binary)
    seconds, peaks = [], []
    for _ in range(RUNS):
        start = time.perf_counter()
        with running([binary], TERRAFORM) as (pid, line), channel(address(line)) as connection:
            get_schema = connection.unary_unary(method, bytes, bytes)
            schema = get_schema(b"")
            seconds.append(time.perf_counter() - start)
            peaks.append(peak_memory(pid))
        assert len(schema) > 100_000
    return [
        binary.name,
        f"{binary.stat().st_size / MB:.1f} MB",
        f"{statistics.median(seconds) * 1000:.1f} ms",
        f"{statistics.median(peaks) / MB:.1f} MB",
    ]


def report() -> None:
    rows = [measure(PLUGIN, "/pulumirpc.ResourceProvider/GetSchema", "127.0.0.1:{}".format)]
    for name in ("azurerm", "google"):
        files = (ROOT / ".tools/peers").rglob(f"terraform-provider-{name}*")
        binary = max(files, key=lambda file: file.stat().st_size)
        method = "/tfplugin5.Provider/GetSchema"
        rows.append(measure(binary, method, lambda line: "unix:" + line.split("|")[3]))
    table("Start-up", ["Plugin", "Binary", "Launch to schema", "Peak memory"], rows)
