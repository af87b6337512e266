"""The README's chart: a panel of bars for each of a few rows, as SVG."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from driver.results import BEST_CPP, BEST_JDK, SUBJECT, Contestant, Row, Run
from driver.units import figure

CHARTED_ROWS = ["empty-1", "bounded-4", "futures", "tasks-1us"]
COLOURS = {SUBJECT: "#0b6bcb", BEST_CPP: "#8c959f", BEST_JDK: "#d9a441"}
PANEL_WIDTH, NAME_WIDTH, BAR_WIDTH, LINE_HEIGHT, TITLE_HEIGHT, MARGIN = 440, 110, 240, 20, 44, 16
METRIC = "wall_ns"


def add(parent: Element, tag: str, text: str | None = None, **attributes: str | float) -> None:
    element = ElementTree.SubElement(parent, tag, {k.replace("_", "-"): str(v) for k, v in attributes.items()})
    element.text, element.tail = text, "\n"


def ranked(row: Row) -> list[Contestant]:
    return sorted((one for one in row.measured(METRIC) if not one.reference), key=lambda one: one.median(METRIC))


def draw_panel(svg: Element, row: Row, left: int, top: int) -> None:
    """A bar's length is tasks a second, on a linear scale from zero."""
    add(svg, "text", row.title.replace("`", ""), x=left, y=top + 28, font_weight="bold", font_size=14)
    contestants = ranked(row)
    for place, one in enumerate(contestants):
        y = top + TITLE_HEIGHT + place * LINE_HEIGHT
        length = round(BAR_WIDTH * contestants[0].median(METRIC) / one.median(METRIC), 1)
        colour, weight = (COLOURS[SUBJECT], "bold") if one.name == SUBJECT else (COLOURS[one.family], "normal")
        add(svg, "text", one.name, x=left + NAME_WIDTH - 6, y=y + 11, text_anchor="end", font_weight=weight)
        add(svg, "rect", x=left + NAME_WIDTH, y=y, width=length, height=14, fill=colour)
        add(svg, "text", figure(one.median(METRIC), METRIC), x=round(left + NAME_WIDTH + length + 6), y=y + 11,
            font_weight=weight)


def chart(run: Run) -> str:
    rows = [row for name in CHARTED_ROWS for row in run.rows if row.id == name]
    panel_height = TITLE_HEIGHT + LINE_HEIGHT * max((len(ranked(row)) for row in rows), default=0)
    width, height = 2 * (PANEL_WIDTH + MARGIN), panel_height * ((len(rows) + 1) // 2) + 2 * MARGIN + LINE_HEIGHT
    caption = f"Tasks a second (longer is faster), labelled with the time per task. {run.setting['processor']}."
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {width} {height}", "role": "img",
                          "width": str(width), "font-family": "sans-serif", "font-size": "12", "fill": "#1f2328"})
    add(svg, "title", caption)
    add(svg, "rect", width=width, height=height, fill="#ffffff")
    for index, row in enumerate(rows):
        draw_panel(svg, row, MARGIN + index % 2 * PANEL_WIDTH, index // 2 * panel_height)
    add(svg, "text", caption, x=MARGIN, y=height - MARGIN, fill="#59636e")
    return ElementTree.tostring(svg, encoding="unicode") + "\n"
