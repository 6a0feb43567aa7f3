"""The package's log on standard error, with a bar for long work where that is a terminal."""

import logging
import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TaskID

from r4tings_recommender.cli.failures import with_options
from r4tings_recommender.core.log import log

SECONDS_BETWEEN_LINES = 10
# PySpark and Py4J log the errors that they go on to raise, stack trace and all.
ECHOES = ("DataFrameQueryContextLogger", "SQLQueryContextLogger", "root")


class Reporter(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        self.task: TaskID | None = None
        self.last_line = -math.inf

    def emit(self, record: logging.LogRecord) -> None:
        step = getattr(record, "progress", None)
        if step is None:
            self.clear()
            prefix = "Warning: " if record.levelno >= logging.WARNING else ""
            print(prefix + with_options(record.getMessage()), file=sys.stderr)
        elif sys.stderr.isatty():
            self._draw(*step)
        elif step[1] == step[2] or record.created - self.last_line >= SECONDS_BETWEEN_LINES:
            self.last_line = record.created
            print(record.getMessage(), file=sys.stderr)

    def _draw(self, name: str, done: int, total: int) -> None:
        if self.task is None:
            self.task = self.bar.add_task(name)
            self.bar.start()
        self.bar.update(self.task, description=name, completed=done, total=total)
        if done == total:
            self.clear()

    def clear(self) -> None:
        if self.task is not None:
            self.bar.stop()
            self.bar.remove_task(self.task)
            self.task = None


@contextmanager
def reporting(debug: bool) -> Iterator[None]:
    reporter, level = Reporter(), log.level
    muted = [] if debug else [logging.getLogger(name) for name in ECHOES]
    log.addHandler(reporter)
    log.setLevel(logging.INFO)
    for logger in muted:
        logger.disabled = True
    try:
        with warnings.catch_warnings():
            if not debug:
                warnings.simplefilter("ignore", FutureWarning)
            yield
    finally:
        reporter.clear()
        log.removeHandler(reporter)
        log.setLevel(level)
        for logger in muted:
            logger.disabled = False
