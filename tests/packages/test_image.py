import os
import signal
import threading
from pathlib import Path

import dockerfile
from installed import InstalledTap, check_in_root, check_programs

from support import faults
from support.bucket import Bucket
from support.tap import ROOT


def check_stop(tap):
    """Process 1 ignores any signal that it has no handler for."""
    is_stalled = threading.Event()
    with Bucket() as bucket:
        bucket.fill(1)
        bucket.on("download", lambda request: is_stalled.set() or faults.stall())
        with tap.start(bucket.config()) as launcher:
            try:
                assert is_stalled.wait(60)
                child = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text()
                os.kill(int(child), signal.SIGTERM)
                assert launcher.wait(20) == 128 + signal.SIGTERM
            finally:
                launcher.kill()


def test_image(work, authority):
    image = dockerfile.build(ROOT / "packaging" / "Dockerfile", ROOT, work)
    root, place = image.root, {"user": image.user, "folder": image.folder}
    assert root.shell("touch state.json && id --user --name", **place) == "tap\n"
    assert not root.has_development_packages()
    check_programs(root / "usr/bin")
    tap = InstalledTap(root / image.folder, *root.launcher(**place), *image.entrypoint)
    check_in_root(root, tap, authority)
    check_stop(tap)
