"""Markdown tables that are printed row by row, and end with summaries of their ratios."""

import math
import statistics
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field


def figure(number: float) -> str:
    """Three digits or more, or a dash for what was not measured."""
    if not 0 < number < math.inf:
        return "-"
    return f"{number:.{0 if number >= 100 else 1 if number >= 10 else 2}f}"


@dataclass
class Row:
    cells: dict[str, str]  # by their headings
    groups: list[str] = field(default_factory=list)  # with whose rows it is summed up
    ratios: dict[str, float] = field(default_factory=dict)
    failures: int = 0

    def add_number(self, heading: str, number: float, note: str = "") -> None:
        self.cells[heading] = f"{figure(number)} ({note})" if note else figure(number)

    def add_ratio(self, heading: str, ratio: float) -> None:
        self.add_number(heading, ratio)
        self.ratios[heading] = ratio

    def fail(self, message: str) -> None:
        self.failures += 1
        name = ", ".join(list(self.cells.values())[:3])
        print(f"bench: {name}: {message}", file=sys.stderr, flush=True)


def _print_line(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _print_headings(headings: list[str]) -> None:
    print()
    _print_line(headings)
    print(f"|{'---|' * len(headings)}")


def _sum_up(rows: list[Row], heading: str) -> str:
    ratios = [ratio for row in rows if 0 < (ratio := row.ratios.get(heading, 0)) < math.inf]
    if not ratios:
        return "-"
    extremes = f"{figure(min(ratios))} to {figure(max(ratios))}"
    count = f", {len(ratios)} rows" if len(ratios) < len(rows) else ""
    return f"**{figure(statistics.geometric_mean(ratios))}** ({extremes}{count})"


class Table:
    def __init__(self, title: str) -> None:
        self.rows: list[Row] = []
        self._headings: list[str] = []
        print(f"\n## {title}", flush=True)

    def add(self, row: Row) -> None:
        if row.cells.keys() - self._headings:
            self._headings = list(row.cells)
            _print_headings(self._headings)
        _print_line(row.cells.get(heading, "-") for heading in self._headings)
        self.rows.append(row)

    def end(self) -> None:
        headings = list(dict.fromkeys(heading for row in self.rows for heading in row.ratios))
        if not headings:
            return
        _print_headings(["Geometric mean (least to most)", "Rows", *headings])
        names = dict.fromkeys(name for row in self.rows for name in row.groups)
        groups = {name: [row for row in self.rows if name in row.groups] for name in names}
        for name, rows in (groups | {"all": self.rows}).items():
            _print_line([name, str(len(rows)), *(_sum_up(rows, each) for each in headings)])
