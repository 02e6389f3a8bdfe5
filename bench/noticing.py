"""How long after an operation ends the plugin returns."""

import time
from concurrent.futures import ThreadPoolExecutor

from bench.common import INSTANT, plugin, sandbox, table

WAITS = (1, 5, 20, 60, 120)


def lateness(wait: int) -> list[str]:
    """Holds the creation of an Azure fleet for `wait` seconds, and then lets it end at once."""
    with sandbox("azure") as box, plugin(box) as ours, ThreadPoolExecutor() as background:
        box.call("/clock", {"speed": 0})
        creation = background.submit(ours.create, "azure:Fleet", {"resourceGroupName": "bench"})
        time.sleep(wait)
        assert not creation.done(), creation.result()
        box.call("/clock", {"speed": INSTANT})
        ended = time.perf_counter()
        creation.result()
        late = time.perf_counter() - ended
    return [f"{wait} s", f"{late:.2f} s", f"{min(max(wait / 10, 1), 10):.0f} s"]


def report() -> None:
    with ThreadPoolExecutor(len(WAITS)) as side_by_side:
        rows = list(side_by_side.map(lateness, WAITS))
    table("Noticing an end", ["The operation took", "Noticed after", "Limit"], rows)
