"""Print random thread pool scenarios in the language that ../README.md describes.

A model of the pool follows each scenario as it is written, so that steps name tasks that are really running or
queued and the excluded situations never arise.
"""

import argparse
import random
from collections import Counter

from pool_model import Pool

# How often each kind of step is drawn. A scenario is a series of such phases.
PHASES: dict[str, dict[str, int]] = {
    "fill": {"offer": 12, "release": 1, "cancel": 1},
    "churn": {"offer": 5, "release": 5, "cancel": 1, "expire": 1, "prestart": 1},
    "drain": {"release": 8, "expire": 2, "allow_core_timeout": 1},
    "cancel": {"cancel": 6, "remove": 2, "purge": 2, "offer": 3, "release": 2},
    "resize": {"set_core": 4, "set_max": 4, "release": 3, "offer": 2, "expire": 1},
    "idle": {"expire": 4, "allow_core_timeout": 3, "prestart": 2, "release": 4, "offer": 2},
    "factory": {"offer": 6, "release": 1, "prestart": 1, "set_core": 2, "set_max": 2},
    "closing": {
        "release": 10, "offer": 4, "cancel": 2, "remove": 1, "purge": 1,
        "stop": 1, "set_core": 1, "set_max": 1, "prestart": 1,
    },
}
MIDDLE_PHASES = [phase for phase in PHASES if phase != "closing"]


class Writer:
    """Writes the pool line and the steps of one scenario."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        core = rng.choice([0, 0, 1, 1, 1, 2, 2, 3])
        maximum = max(1, core + rng.choice([0, 1, 1, 2, 3]))
        queue = rng.choice(
            ["unbounded", "bounded", "bounded", "array", "array", "handoff", "priority"]
        )
        if queue in ("bounded", "array"):
            queue += f":{rng.choice([1, 1, 2, 2, 3])}"
        policies = ["abort", "discard", "caller_runs"]
        policy = rng.choice(policies if queue == "handoff" else [*policies, "discard_oldest"])
        self.pool = Pool(core, maximum, queue, policy)
        self.lines = [f"pool {core} {maximum} {queue} {policy}"]

    def write(self) -> None:
        rng = self.rng
        self._phase(rng.choice(["fill", "fill", "churn", "idle"]), rng.randint(2, 8))
        for phase in rng.sample(MIDDLE_PHASES, 3):
            self._phase(phase, rng.randint(4, 7))
        if rng.random() < 0.8:
            self._phase("fill", rng.randint(0, 3))
            self._add(self._draw("stop"))
            self._phase("closing", 2 if self.pool.is_terminated else rng.randint(3, 8))

    def _phase(self, name: str, length: int) -> None:
        kinds, weights = list(PHASES[name]), list(PHASES[name].values())
        if name == "factory":
            self._add("factory fail")
        end = len(self.lines) + length
        for _ in range(3 * length):  # Some draws are not possible in the current state.
            if len(self.lines) == end:
                break
            self._add(self._draw(self.rng.choices(kinds, weights)[0]))
        if not self.pool.factory_works and self.rng.random() < 0.7:
            self._add("factory work")

    def _add(self, step: str | None) -> None:
        if step is not None and self.pool.allows(step):
            self.pool.apply(step)
            self.lines.append(step)

    def _draw(self, kind: str) -> str | None:
        rng, pool = self.rng, self.pool
        match kind:
            case "offer":
                step = f"{rng.choice(['execute', 'submit', 'submit'])} {len(pool.tasks) + 1}"
                if rng.random() < 0.25:
                    step += " deaf"
                if pool.kind == "priority" and rng.random() < 0.8:
                    step += f" priority:{rng.randint(-1, 2)}"
                return step
            case "release":
                verb = rng.choice(["finish", "finish", "finish", "fail"])
                return f"{verb} {rng.choice(pool.running).id}" if pool.running else None
            case "cancel" | "remove":
                group = rng.choice([pool.queue, pool.queue, pool.running, [*pool.tasks.values()]])
                ids = [task.id for task in group if task.has_future]
                suffix = " interrupt" if kind == "cancel" and rng.random() < 0.6 else ""
                return f"{kind} {rng.choice(ids)}{suffix}" if ids else None
            case "set_core":
                return f"set_core {rng.randint(0, pool.maximum + 1)}"
            case "set_max":
                return f"set_max {rng.randint(max(0, pool.core - 1), pool.maximum + 1)}"
            case "allow_core_timeout":
                return f"allow_core_timeout {'false' if pool.core_timeout else 'true'}"
            case "prestart":
                return rng.choice(["prestart_one", "prestart_all"])
            case "stop":
                return rng.choice(["shutdown", "shutdown_now"])
            case "expire" | "purge":
                return kind
        raise ValueError(f"unknown kind of step: {kind}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Print random thread pool scenarios.")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument(
        "--coverage", action="store_true", help="print how many scenarios hit each branch instead"
    )
    args = parser.parse_args()

    coverage: Counter[str] = Counter()
    for number in range(1, args.count + 1):
        name = f"seed{args.seed}_{number:04}"
        writer = Writer(random.Random(name))
        writer.write()
        coverage.update(writer.pool.branches)
        if not args.coverage:
            print(f"scenario {name}", *writer.lines, sep="\n", end="\n\n")
    if args.coverage:
        for branch, count in sorted(coverage.items()):
            print(f"{count:6} {branch}")


if __name__ == "__main__":
    main()
