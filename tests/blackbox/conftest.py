import pytest

from support.bucket import Bucket


@pytest.fixture
def bucket():
    with Bucket() as server:
        yield server
