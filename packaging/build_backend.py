"""A PEP 517 backend that wraps `make install`, so that pip puts the native programs on PATH."""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

if sys.version_info >= (3, 11):  # noqa: UP036
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
VERSION = re.findall(r"^VERSION := (\S+)", (ROOT / "Makefile").read_text("utf-8"), re.M)[0]
NAME = PROJECT["name"].replace("-", "_")
RELEASE = f"{NAME}-{VERSION}"
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())

METADATA = f"""\
Metadata-Version: 2.2
Name: {PROJECT["name"]}
Version: {VERSION}
Summary: {PROJECT["description"]}
Requires-Python: {PROJECT["requires-python"]}
"""
WHEEL = f"""\
Wheel-Version: 1.0
Generator: {PROJECT["name"]}
Root-Is-Purelib: false
Tag: {TAG}
"""

# Named one by one, so that a key file left in the checkout is not published.
SOURCES = "Makefile pyproject.toml README.md *.c src schemas scripts packaging docs"


def run(*command: str | Path) -> None:
    """The command has said what is wrong, and a traceback would bury it."""
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(status)


def write_metadata(tree: Path) -> Path:
    folder = tree / f"{RELEASE}.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text(METADATA, "utf-8")
    (folder / "WHEEL").write_text(WHEEL, "utf-8")
    return folder


def compile_into(tree: Path, build: Path) -> None:
    """Lays out an unpacked wheel in `tree`."""
    data = tree / f"{RELEASE}.data"
    run("scripts/packages.sh", "check", "make", "build")
    run(
        "make",
        "--silent",
        f"--jobs={len(os.sched_getaffinity(0))}",
        "install",
        f"BUILD={build}",
        f"DESTDIR={data}",
        "PREFIX=/data",
        # Flags that are set for other packages' sake must not switch optimisation off.
        f"CFLAGS=-O2 {os.environ.get('CFLAGS', '')}",
    )
    shutil.move(data / "data" / "bin", data / "scripts")
    write_metadata(tree)


def pack(tree: Path, wheel: Path) -> None:
    record_name = f"{RELEASE}.dist-info/RECORD"
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(tree.rglob("*")):
            name = path.relative_to(tree).as_posix()
            if path.is_file() and name != record_name:
                archive.write(path, name)
                digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest())
                rows.writerow([name, "sha256=" + digest.decode().rstrip("="), path.stat().st_size])
        rows.writerow([record_name, "", ""])
        archive.writestr(record_name, record.getvalue())


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    return write_metadata(Path(metadata_directory)).name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    wheel = Path(wheel_directory, f"{RELEASE}-{TAG}.whl")
    with tempfile.TemporaryDirectory() as work:
        compile_into(Path(work, "tree"), Path(work, "build"))
        pack(Path(work, "tree"), wheel)
    return wheel.name


# `pip_url: -e .` is common in Meltano projects. A compiled program can only be copied.
prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel
build_editable = build_wheel


def as_published(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return None if member.name.endswith("/__pycache__") else member


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    sdist = Path(sdist_directory, f"{RELEASE}.tar.gz")
    with tarfile.open(sdist, "w:gz") as archive:
        for path in sorted(path for pattern in SOURCES.split() for path in ROOT.glob(pattern)):
            archive.add(path, f"{RELEASE}/{path.name}", filter=as_published)
        info = tarfile.TarInfo(f"{RELEASE}/PKG-INFO")
        info.size = len(METADATA.encode())
        archive.addfile(info, io.BytesIO(METADATA.encode()))
    return sdist.name
