import pytest

from support.bucket import Bucket
from support.collection_history import firestore, orders  # noqa: F401
from support.history import history  # noqa: F401
from support.runner import runner  # noqa: F401


@pytest.fixture
def bucket():
    with Bucket() as server:
        yield server
