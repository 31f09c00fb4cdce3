"""Usage: portable_wheel.py BUILD DIST

Builds a wheel that carries its libraries. auditwheel chooses and renames them, but it puts them in
site-packages, whose path from bin/ depends on the Python version, and so replaces each program with
a Python launcher. This moves the programs back, and the libraries to a fixed place beside bin/.
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from build_backend import NAME, PROJECT, RELEASE, TAG, compile_into, pack, run

# Not lib/, which `pip install --target` drops.
LIBRARIES = f"libexec/{PROJECT['name']}"
SCRIPTS = f"{RELEASE}.data/scripts"


def expose_expat(tree: Path) -> None:
    """auditwheel takes libexpat.so.1 for part of every system, but small images lack it.
    Under the full name of its file, it is bundled like any other library."""
    folder = subprocess.check_output(["pkg-config", "--variable=libdir", "expat"], text=True)
    library = Path(folder.strip(), "libexpat.so").resolve(strict=True)
    for program in (tree / SCRIPTS).iterdir():
        run("patchelf", "--replace-needed", "libexpat.so.1", library.name, program)


def repair(tree: Path, work: Path) -> Path:
    plain = work / f"{RELEASE}-{TAG}.whl"
    pack(tree, plain)
    run("auditwheel", "repair", "--zip-compression-level=0", "--wheel-dir", work / "out", plain)
    (repaired,) = (work / "out").iterdir()
    return repaired


def remove_launchers(tree: Path) -> None:
    libraries = tree / f"{RELEASE}.data" / "data" / LIBRARIES
    libraries.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(tree / f"{NAME}.libs", libraries)
    for program in (tree / SCRIPTS).iterdir():
        (tree / f"{NAME}.scripts" / program.name).replace(program)
        program.chmod(0o755)
        # The second is for uv's symlink mode, where the program stays in the unpacked wheel.
        runpath = f"$ORIGIN/../{LIBRARIES}:$ORIGIN/../data/{LIBRARIES}"
        run("patchelf", "--set-rpath", runpath, program)


def main(build: Path, dist: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        compile_into(work / "plain", build)
        expose_expat(work / "plain")
        repaired = repair(work / "plain", work)
        with zipfile.ZipFile(repaired) as archive:
            archive.extractall(work / "portable")
        remove_launchers(work / "portable")
        dist.mkdir(parents=True, exist_ok=True)
        pack(work / "portable", dist / repaired.name)
        print(dist / repaired.name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
