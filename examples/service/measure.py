"""Overloads the example service with wrk for about 75 seconds, and rewrites the figures and plots of a page.

usage: measure.py WEIR_SERVICE docs/sizing.md
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from driver import HERE, SHIPPED_POOLS, first_group, service

SLOTS = 32  # threads and queue places, in each of the shipped pools
CONNECTIONS = [SLOTS // 8, SLOTS, 2 * SLOTS, 5 * SLOTS, 10 * SLOTS]
SECONDS = 4
POLICIES = {
    "reject": SHIPPED_POOLS,
    "unbounded": SHIPPED_POOLS.replace('queue = "bounded"\nqueue_capacity = 30', 'queue = "unbounded"'),
    "caller_runs": SHIPPED_POOLS.replace('"reject"', '"caller_runs"'),
}
Rows = list[dict[str, float]]


def sweep_point(program: str, pools: str, connections: int) -> dict[str, float]:
    with service(program, pools) as running, running.load("/hash", connections, SECONDS) as load:
        time.sleep(SECONDS - 0.5)
        queued, memory = running.pool("cpu")["stats"]["queued"], running.resident_mib()
        outcome = load.outcome()
    return {
        "connections": connections,
        "goodput": outcome.succeeded / outcome.seconds,
        "refused": outcome.refused / outcome.seconds,
        "p99_ms": outcome.p99_ms,
        "queued": queued,
        "memory_mib": memory,
    }


def reload_and_stop(program: str) -> tuple[Rows, str]:
    """Ten seconds at five times the slow pool's slots, with its threads doubled half way; then a stop under load."""
    rows: Rows = []
    with service(program) as running, running.load("/slow", 5 * SLOTS, 30) as load:
        start = last_time = time.monotonic()
        last_completed = 0
        for tick in range(1, 21):
            time.sleep(0.5)
            completed, now = running.pool("slow")["stats"]["completed"], time.monotonic()
            goodput = (completed - last_completed) / (now - last_time)
            rows.append({"seconds": now - start, "goodput": goodput, "memory_mib": running.resident_mib()})
            last_completed, last_time = completed, now
            if tick == 10:
                running.reload(SHIPPED_POOLS.replace("max_threads = 16", "max_threads = 32"))
        accepted = running.stop()
        load.interrupt()
        answered = load.outcome().succeeded
    before, after = (sum(row["goodput"] for row in part) / len(part) for part in (rows[2:10], rows[12:]))
    return rows, (
        f"The reload took goodput from {before:.0f} to {after:.0f} answers a second. "
        f"SIGTERM then came under full load.\nThe service had accepted {accepted:,} requests in all, "
        f"and wrk received {answered:,} successful answers."
    )


def overload_table(sweeps: dict[str, Rows]) -> str:
    lines = [
        "| policy | connections | goodput (1/s) | of its peak | 503s (1/s) | p99 (ms) | queued | memory (MiB) |",
        "| --- |" + " ---: |" * 7,
    ]
    for policy, rows in sweeps.items():
        peak = max(row["goodput"] for row in rows)
        lines += [
            "| {policy} | {connections} | {goodput:.0f} | {share:.0%} | {refused:.0f} | {p99_ms:.0f} | {queued} "
            "| {memory_mib:.1f} |".format(policy=policy.replace("_", " "), share=row["goodput"] / peak, **row)
            for row in rows
            if row["connections"] in (SLOTS, 5 * SLOTS, 10 * SLOTS)
        ]
    processor = first_group(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text()) or os.uname().machine
    machine = f"Measured on {len(os.sched_getaffinity(0))} cores ({processor}), shared by the service and wrk."
    return "\n".join([*lines, "", machine, f"The load average was {os.getloadavg()[0]:.1f} at the end."])


def plot(tables: dict[str, Rows], images: Path) -> None:
    images.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in tables.items():
            lines = ["\t".join(rows[0]), *("\t".join(map(str, row.values())) for row in rows)]
            Path(folder, f"{name}.tsv").write_text("\n".join(lines) + "\n")
        variables = f"images = '{images.resolve()}'"
        subprocess.run(["gnuplot", "-e", variables, str(HERE / "plots.gnuplot")], cwd=folder, check=True)


def rewrite(page: Path, section: str, text: str) -> None:
    start, end = f"<!-- {section} -->", "<!-- end -->"
    rewritten, count = re.subn(f"(?s){start}.*?{end}", lambda _: f"{start}\n\n{text}\n\n{end}", page.read_text())
    if count != 1:
        sys.exit(f"{page} needs one {start} line, and {end} after it")
    page.write_text(rewritten)
    print(text)


def main(program: str, page: Path) -> None:
    sweeps = {}
    for policy, pools in POLICIES.items():
        print(f"{policy}: {SECONDS} s each at {CONNECTIONS} connections", flush=True)
        sweeps[policy] = [sweep_point(program, pools, connections) for connections in CONNECTIONS]
    timeline, story = reload_and_stop(program)
    plot(sweeps | {"reload": timeline}, page.parent / "images")
    rewrite(page, "measured overload", overload_table(sweeps))
    rewrite(page, "measured reload", story)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
