"""Keeps generated inputs between runs."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from bench.measure import progress


def cached_folder(cache: Path, name: str, recipe: str, fill: Callable[[Path], None]) -> Path:
    """A folder that `fill` wrote to its end, kept until the text of its `recipe` changes."""
    folder = cache / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    if not folder.exists():
        progress(f"Generating {folder}")
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        fill(draft)
        draft.rename(folder)
    return folder
