"""How figures and metrics are spelt."""

METRIC_NAMES = {"wall_ns": "time", "cpu_ns": "CPU", "p50_ns": "median latency", "p99_ns": "99th percentile"}
TIME_UNITS = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")]


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.removesuffix("_ns").replace("_", " "))


def number(value: float) -> str:
    """Three significant digits, never with an exponent."""
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{float(f'{value:.3g}'):f}".rstrip("0").rstrip(".")


def figure(value: float, metric: str) -> str:
    if metric.endswith("_bytes"):
        return f"{number(value)} B"
    if not metric.endswith("_ns"):
        return number(value)
    scale, unit = next(((scale, unit) for scale, unit in TIME_UNITS if abs(value) >= 0.9995 * scale), (1.0, "ns"))
    return f"{number(value / scale)} {unit}"


def lead(own: float, theirs: float) -> str:
    """How many times as fast weir is."""
    return f"{number(theirs / own)}×" if own > 0 else "no cost"
