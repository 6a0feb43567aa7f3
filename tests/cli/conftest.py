import csv
import io
from pathlib import Path

import pytest
from typer.testing import CliRunner

from r4tings_recommender.cli import app


class Command:
    """Runs `r4tings` in this process, where it finds the tests' Spark session."""

    def invoke(self, *args):
        return CliRunner().invoke(app, [str(arg) for arg in args], catch_exceptions=False)

    def __call__(self, *args):
        result = self.invoke(*args)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def rows(self, *args):
        return list(csv.DictReader(io.StringIO(self(*args, "--format", "csv"))))

    def error(self, *args):
        result = self.invoke(*args)
        assert (result.exit_code, result.stdout) == (1, "")
        message = result.stderr.splitlines()[-1]
        assert message.startswith("Error: ")
        return message


@pytest.fixture(scope="session")
def r4tings(spark):
    return Command()


@pytest.fixture(scope="session")
def book():
    return Path(__file__).parents[2] / "dataset/r4tings/ratings.parquet"


@pytest.fixture(scope="session")
def book_model(r4tings, book, tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "model"
    r4tings("fit", book, "--model", path, "--baseline", "simple", "--set", "k=3")
    return path


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write
