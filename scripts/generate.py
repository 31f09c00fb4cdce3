"""Writes the files that follow from schemas/config.schema.json. Usage: generate.py TAP"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "Written by `make generate` from schemas/config.schema.json."
INTRODUCTION = """
`null` leaves a setting unset, and an unknown one is refused. A choice may be in any letter case.
Durations look like `90s`, `36h45m` or `7d`. [Running](running.md) says how several files and
the environment make up one config.
"""

# Meltano keeps a line's level only if it is JSON.
MELTANO_VALUES = {"log_format": "json"}


def about(tap: str, form: str) -> str:
    return subprocess.check_output([tap, "--about", "--format", form], text=True)


def settings_page(tap: str) -> str:
    tables = about(tap, "markdown").partition("\n## Settings\n")[2]
    return f"# Settings\n\n<!-- {NOTICE} -->\n{INTRODUCTION}\n## Top level\n{tables}"


def kind_of(setting: dict[str, Any]) -> str:
    if "enum" in setting:
        return "options"
    if setting.get("format") == "date-time":
        return "date_iso8601"
    types = setting["type"]
    return str(types if isinstance(types, str) else types[0])


def meltano_settings(schema: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, setting in schema["properties"].items():
        if "properties" in setting:
            yield from meltano_settings(setting, f"{prefix}{name}.")
            continue
        yield f"- name: {prefix}{name}"
        yield f"  kind: {kind_of(setting)}"
        yield f"  description: {json.dumps(setting['description'])}"
        if setting.get("secret"):
            yield "  sensitive: true"
        if name in MELTANO_VALUES:
            yield f"  value: {MELTANO_VALUES[name]}"
        if "enum" in setting:
            yield "  options:"
            yield from (f"  - {{label: {value}, value: {value}}}" for value in setting["enum"])


def meltano_definition(tap: str) -> str:
    facts = json.loads(about(tap, "json"))
    lines = [
        f"# {NOTICE}",
        f"name: {facts['name']}",
        f"namespace: {facts['name'].replace('-', '_')}",
        f"executable: {facts['name']}",
        f"description: {json.dumps(facts['description'])}",
        f"capabilities: [{', '.join(facts['capabilities'])}]",
        "settings:",
        *meltano_settings(facts["settings"]),
    ]
    return "\n".join(lines) + "\n"


def generated(tap: str) -> dict[Path, str]:
    return {
        ROOT / "docs" / "settings.md": settings_page(tap),
        ROOT / "packaging" / "meltano" / "tap-gcs-files.yml": meltano_definition(tap),
    }


if __name__ == "__main__":
    for path, text in generated(sys.argv[1]).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
