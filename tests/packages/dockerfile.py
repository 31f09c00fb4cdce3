"""Follows a Dockerfile's steps in Debian folders. Anything it does not know is an error."""

import json
import re
import shutil
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from debian_root import Root


@dataclass
class Stage:
    root: Root
    user: str = "0"
    folder: str = "/"
    entrypoint: list = field(default_factory=list)


def meaningful_lines(path):
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    return "\n".join(lines).replace("\\\n", "").splitlines()


def copy(sources, folder):
    """As in COPY, a folder stands for its contents."""
    assert sources
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        if source.is_dir():
            shutil.copytree(source, folder, dirs_exist_ok=True)
        else:
            shutil.copy2(source, folder)


def make_context(checkout, context):
    everything, *exceptions = meaningful_lines(checkout / ".dockerignore")
    assert everything == "*" and all(line.startswith("!") for line in exceptions)
    for path in (path for line in exceptions for path in checkout.glob(line[1:])):
        copy([path], context / path.name if path.is_dir() else context)
    return context


def build(dockerfile, checkout, work):
    """Returns the last stage."""
    context = make_context(checkout, work / "context")
    stages = {}
    for line in meaningful_lines(dockerfile):
        instruction, text = line.split(" ", 1)
        match instruction:
            case "FROM":
                suite, name = re.fullmatch(r"debian:(\w+)-slim(?: AS (\w+))?", text).groups("last")
                stage = stages[name] = Stage(Root(work / name, suite))
            case "COPY":
                *patterns, target = text.split()
                origin = context
                if patterns[0].startswith("--from="):
                    origin = stages[patterns.pop(0).removeprefix("--from=")].root.path
                assert target == "." or target.endswith("/")
                for pattern in patterns:
                    found = [origin] if pattern == "." else list(origin.glob(pattern.lstrip("/")))
                    copy(found, stage.root / PurePosixPath(stage.folder, target))
            case "RUN":
                stage.root.shell(text, user=stage.user, folder=stage.folder)
            case "WORKDIR":
                stage.folder = text
                (stage.root / text).mkdir(parents=True, exist_ok=True)
            case "USER":
                stage.user = text
            case "ENTRYPOINT":
                stage.entrypoint = json.loads(text)
            case _:
                raise NotImplementedError(line)
    return stage
