import re

import pytest

import r4tings_recommender as r4
from tests.workbook import book
from tests.workbook.book import table


def cells(grid):
    """A logged grid by (row, column). A figure ends where its column's name does."""
    _, header, *lines = grid.splitlines()
    columns = {name.end(): name.group() for name in re.finditer(r"\S+", header)}
    return {
        (line.split()[0], columns[figure.end()]): float(figure.group())
        for line in lines
        for figure in re.finditer(r"-?\d+\.\d+", line)
    }


def grids(caplog, title):
    return [cells(text) for text in caplog.messages if text.splitlines()[0] == title]


def printed(name, case="simple"):
    figures = {(user, item): value for user, item, value in table(name, case).to_numpy()}
    # Both sides are rounded to seven places.
    return pytest.approx(figures, abs=1.01e-7)


def test_the_books_tables_are_logged(book_ratings, caplog):
    book.by_pipeline(book_ratings, "simple", 3, "lanczos", verbose=True)
    assert grids(caplog, "rating") == [printed("ratings", None)]
    assert grids(caplog, "bias") == [printed("bias")]
    assert grids(caplog, "residual") == [printed("residual")] * 3
    assert grids(caplog, "usv") == [printed("usv_k3")]
    assert grids(caplog, "score")[0]["u4", "i5"] == 4.2518412
    assert grids(caplog, "singular values")[0]["s", "f0"] == 3.8652841


def test_nothing_is_logged_by_default(book_ratings, caplog):
    book.by_pipeline(book_ratings, "simple", 3, "lanczos")
    assert [r for r in caplog.records if r.name.startswith("r4tings_recommender")] == []


def test_large_data_is_cut_to_a_corner(spark, caplog):
    ratings = spark.range(2000).selectExpr("id % 50 AS user", "id DIV 50 AS item", "id % 7 rating")
    r4.SimpleMeanRatingBaseline(verbose=True).fit(ratings)
    (corner,) = grids(caplog, "rating (a corner of 50 users by 40 items)")
    assert corner == {(str(u), str(i)): (50 * i + u) % 7 for u in range(10) for i in range(12)}
