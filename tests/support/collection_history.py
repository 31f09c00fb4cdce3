"""Runs one after another on a loopback Firestore, each from the state that the last one left."""

import pytest

from support.firestore import PROJECT, Firestore
from support.history import merge


def ids(run):
    return [record["id"] for record in run.records]


class CollectionHistory:
    def __init__(self, tap, firestore):
        self.tap, self.firestore = tap, firestore
        self.top = {}
        self.settings = {"collections": ["orders"], "cursor_field": "at"}
        self.state = {}

    @property
    def config(self):
        """With a user's credentials, since signing with a key is a third of a short run."""
        top = {"credentials_json": self.firestore.accounts.authorized_user()} | self.top
        return self.firestore.config(top, project_id=PROJECT, **self.settings)

    @property
    def bookmark(self):
        return self.state["bookmarks"]["orders"]

    def sync(self, **options):
        """The ids that were read. The new state is merged into the old, as by Meltano."""
        self.run = self.tap.run(self.config, state=self.state, **options)
        self.state = merge(self.state, self.run.state)
        return ids(self.run)

    def reset(self, *arguments):
        printed = self.tap.run(self.config, "reset", *arguments, state=self.state).json
        self.state = merge(self.state, printed)


@pytest.fixture
def firestore():
    with Firestore() as server:
        yield server


@pytest.fixture
def orders(tap, firestore):
    return CollectionHistory(tap, firestore)
