"""What the package tells its user: notices, progress, and the `verbose` tables."""

import logging

log = logging.getLogger("r4tings_recommender")
_tables = log.getChild("tables")
_tables.setLevel(logging.INFO)


def progress(task: str, done: int, total: int) -> None:
    """One step of long work. The command line draws these as a bar."""
    log.info("%s: %d of %d", task, done, total, extra={"progress": (task, done, total)})


def show(text: str) -> None:
    """Log a table that was asked for, even where logging is not set up."""
    _tables.log(logging.INFO if _tables.hasHandlers() else logging.WARNING, "%s", text)
