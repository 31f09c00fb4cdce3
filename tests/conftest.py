import pytest

from support.events import Folder
from support.tap import Tap


@pytest.fixture
def tap(tmp_path):
    return Tap(tmp_path / "home")


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "bucket")
