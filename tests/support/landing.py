"""Tables with after_read, and the two steps of their runs."""

MOVE = {"action": "move", "destination": "archive/"}
COPY = {"action": "copy", "destination": "archive/"}
DELETE = {"action": "delete"}


def table(name="events", after_read=None, **settings):
    usual = {"name": name, "folder": "in/", "file_format": "lines", "after_read": after_read}
    return usual | settings


def config_of(store, *tables, **top):
    return store.config(top | {"tables": list(tables)})


def load(tap, config, state=None, **options):
    """Syncs and then acts, as if a target had confirmed it all. Returns both runs."""
    sync = tap.run(config, state=state, **options)
    return sync, tap.run(config, "act", state=sync.state, **options)


def summary(run, name="events"):
    return run.log(f"INFO {name}:")[-1].removeprefix(f"INFO {name}: ")
