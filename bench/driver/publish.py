"""Writes a run into the docs, between each pair of `<!-- bench NAME -->` and `<!-- /bench -->`."""

import re
from pathlib import Path

from driver import tables
from driver.chart import chart
from driver.results import Run, to_json

CHART_LINK = "![Tasks a second, for weir and each peer]({}performance.svg)"


def fill(page: Path, parts: dict[str, str]) -> str:
    text = page.read_text(encoding="utf-8")
    for name, content in parts.items():
        marked = re.search(rf"<!-- bench {name} -->\n((?:(?!<!-- bench ).)*?)<!-- /bench -->", text, re.DOTALL)
        if marked is None:
            raise ValueError(f"{page} needs a line `<!-- bench {name} -->`, and `<!-- /bench -->` after it")
        text = f"{text[:marked.start(1)]}\n{content}\n\n{text[marked.end(1):]}"
    return text


def publish(run: Run, root: Path) -> None:
    """Changes nothing unless both pages have their markers."""
    readme, page = root / "README.md", root / "docs/performance.md"
    files = {
        readme: fill(readme, {"headline": f"{tables.headline(run)}\n\n{CHART_LINK.format('docs/')}"}),
        page: fill(page, {"chart": CHART_LINK.format(""), "setting": tables.setting(run), "losses": tables.lost(run),
                          "targets": tables.targets(run), "figures": tables.figures(run)}),
        page.with_suffix(".svg"): chart(run),
        page.with_suffix(".json"): to_json(run),
    }
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
