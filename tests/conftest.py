import pytest

from support.events import Folder
from support.tap import Tap
from support.target import Target


@pytest.fixture
def tap(tmp_path):
    return Tap(tmp_path / "home")


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "bucket")


@pytest.fixture
def target(tmp_path):
    return Target(tmp_path / "target")
