"""Results as Markdown, and their places in docs/benchmark.md."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "benchmark.md"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column is text, and the others are figures."""
    lines = [header, *rows]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        f"| {' | '.join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])} |"
        for first, *rest in [header, rule, *lines[1:]]
    )


def rows_of(text: str) -> list[list[str]]:
    """The cells of a table, without its header."""
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()[2:]]


@dataclass(frozen=True)
class Section:
    """What stands between `<!-- name -->` and `<!-- /name -->`."""

    name: str

    def split(self) -> tuple[str, ...]:
        pattern = f"(.*<!-- {self.name} -->)(.*)(<!-- /{self.name} -->.*)"
        found = re.fullmatch(pattern, PAGE.read_text(), re.DOTALL)
        if not found:
            sys.exit(f"{PAGE} lacks the markers <!-- {self.name} --> and <!-- /{self.name} -->")
        return found.groups()

    def read(self) -> str:
        return self.split()[1].strip()

    def write(self, text: str) -> None:
        before, _, after = self.split()
        PAGE.write_text(f"{before}\n\n{text}\n\n{after}")
