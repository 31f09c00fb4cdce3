"""The ratios that sum a run up, each beside its goal: as a table, and as a chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import log10

from bench.page import table

CPU_RATE = "rows per CPU-second"
WALL_RATE = "rows per second"


@dataclass(frozen=True)
class Ratio:
    work: str
    beside: str
    unit: str
    measured: float
    goal: float
    is_ceiling: bool = False

    @property
    def is_met(self) -> bool:
        return self.measured <= self.goal if self.is_ceiling else self.measured >= self.goal

    @property
    def figure(self) -> str:
        return f"{self.measured:.{2 if self.measured < 3 else 1 if self.measured < 100 else 0}f}"


@dataclass(frozen=True)
class Outcome:
    ratios: list[Ratio]
    details: str  # Markdown, for the case's own place on the page


def summary(ratios: Sequence[Ratio]) -> str:
    return table(
        ["Work", "Beside", "Ratio of", "Measured", "Goal", "Met"],
        (
            [
                ratio.work,
                ratio.beside,
                ratio.unit,
                ratio.figure,
                f"{'≤' if ratio.is_ceiling else '≥'} {ratio.goal:g}",
                "yes" if ratio.is_met else "no",
            ]
            for ratio in ratios
        ),
        text_columns=3,
    )


def chart(ratios: Sequence[Ratio]) -> str:
    """An SVG with a bar for each ratio, on a logarithmic scale from 1."""
    left, decade, top, pitch = 330, 170, 44, 38
    decades = int(max(log10(ratio.measured) for ratio in ratios)) + 1
    width, bottom = left + decade * decades + 40, top + pitch * len(ratios)

    def text(x: float, y: float, words: str, style: str) -> str:
        return f'<text x="{x:.0f}" y="{y}" {style}>{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 30}"'
        f' width="{width}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 24, "Times the peer's rows per CPU-second (log scale)", 'font-weight="bold"'),
    ]
    for power in range(decades + 1):
        x = left + decade * power
        parts.append(f'<path d="M{x} {top}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x, bottom + 18, f"{10**power}", 'text-anchor="middle" fill="#555"'))
    for number, ratio in enumerate(ratios):
        y, length = top + pitch * number, decade * max(log10(ratio.measured), 0)
        parts += [
            text(left - 10, y + 16, ratio.work, 'text-anchor="end"'),
            text(left - 10, y + 31, f"beside {ratio.beside}", 'text-anchor="end" fill="#555"'),
            f'<rect x="{left}" y="{y + 8}" width="{length:.0f}" height="22" fill="#2b6cb0"/>',
            text(left + length + 6, y + 24, ratio.figure, 'font-weight="bold"'),
        ]
    return "\n".join([*parts, "</svg>\n"])
