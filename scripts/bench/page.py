"""Results as Markdown, and their places in docs/benchmark.md."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "benchmark.md"
CHART = PAGE.with_suffix(".svg")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    """The first columns are text, and the others are figures."""
    columns = []
    for number, (title, *cells) in enumerate(zip(header, *rows, strict=True)):
        width = max(map(len, [title, *cells]))
        pad, rule = (str.ljust, "-") if number < text_columns else (str.rjust, ":")
        columns.append([pad(cell, width) for cell in [title, rule.rjust(width, "-"), *cells]])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns))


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
