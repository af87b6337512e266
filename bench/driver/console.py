"""The report, for a terminal."""

from driver.results import Row, Run
from driver.tables import achieved, aim
from driver.units import figure, metric_name
from driver.verdicts import losses, verdicts

OUTCOMES = {True: "met", False: "MISSED", None: "not measured"}


def describe_row(row: Row, judge: bool) -> str:
    lines = []
    for one in row.contestants:
        parts = ["skipped: not installed"] if one.skipped else [f"FAILED: {one.error}"] if one.error else []
        for metric in filter(one.samples.__contains__, row.metrics()):
            spread = "" if one.spread(metric) is None else f"±{one.spread(metric):.0%}"
            parts.append(f"{metric_name(metric)} {figure(one.median(metric), metric):>9} {spread:<6}")
        lines.append(f"  {one.name:<26} {'  '.join(parts)}".rstrip())
    for verdict in verdicts([row]) if judge else []:
        target = verdict.target
        lines.append(f"  {OUTCOMES[verdict.met]}: {metric_name(target.metric)} {aim(target)} ({achieved(verdict)})")
    return "\n".join(lines)


def summary(run: Run) -> str:
    judged = [verdict for verdict in verdicts(run.rows) if verdict.met is not None]
    missed = dict.fromkeys(verdict.row.id for verdict in judged if not verdict.met)
    behind = [f"{loss.row.id} ({metric_name(loss.metric)})" for loss in losses(run.rows)]
    return (f"Targets met: {sum(verdict.met is True for verdict in judged)} of {len(judged)}\n"
            f"Missed in: {', '.join(missed) or 'none'}\nA peer is ahead in: {', '.join(behind) or 'none'}")
