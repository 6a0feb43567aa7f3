import json

import numpy as np
import pytest


@pytest.fixture
def tastes(file):
    """Two groups of users, each of which rates only its own half of the items."""
    random = np.random.default_rng(0)
    lines = [
        f"{user},{item + 10 * (user % 2)},{random.integers(1, 6)},{time}\n"
        for user in range(40)
        for time, item in enumerate(random.permutation(10)[:8])
    ]
    return file("tastes.csv", "user,item,rating,timestamp\n" + "".join(lines))


def test_a_tuned_model_is_compared_with_popularity(r4tings, tastes, tmp_path):
    figures, page = tmp_path / "figures.json", tmp_path / "report.html"
    table = r4tings(
        *("evaluate", tastes, "--algorithm", "pure-svd", "--grid", "k=1,2", "--top-n", 3),
        *("--split", "leave-last-out", "--json", figures, "--report", page),
    )
    tuned, popular = json.loads(figures.read_text())
    assert [line.split()[0] for line in table.splitlines()[1:3]] == ["pure-svd", "popularity"]
    assert [point["settings"] for point in tuned["tuning"]] == [{"k": 1}, {"k": 2}]
    assert (tuned["settings"]["k"], tuned["rmse"]) == (2, None)
    assert tuned["recall"] == 1 > popular["recall"]
    assert "Quality against k" in page.read_text()


def test_a_test_file_gives_the_workbooks_error(r4tings, book, file, tmp_path):
    test, figures = file("test.csv", "user,item,rating\nu4,i5,5\n"), tmp_path / "figures.json"
    options = ("--baseline", "simple", "--set", "k=3", "--json", figures)
    r4tings("evaluate", book, "--test", test, *options)
    card = json.loads(figures.read_text())[0]
    assert card["rmse"] == pytest.approx(5 - 4.2518412, abs=1e-7)
    assert card["mrr"] == 1
