"""The short way for tidy text gives what the checks of every row give."""

import random

import pytest

from r4tings_recommender import InputError, read_ratings
from r4tings_recommender.io import convert, tidy
from r4tings_recommender.io.source import SAMPLE_BYTES

ODD_FIELDS = ["007", "-0", " 7", '"7"', "", "7.0", "Total", "1e3", "9" * 19, "é\u00a0", "user"]


def outcome(spark, path):
    try:
        frame = read_ratings(spark, path)
    except InputError as error:
        return str(error)
    return frame.dtypes, frame.collect()


@pytest.mark.parametrize("seed", range(len(ODD_FIELDS) + 3))
def test_both_ways_agree(spark, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    mark, prefix = rng.choice([",", "\t", ";", "|", "::"]), rng.choice(["", "Zoë-"])
    table = [["user", "item", "rating", "note", "timestamp"]]
    table += [
        [f"{prefix}{n}", str(-n), str(n % 10 / 2), "x" * (SAMPLE_BYTES // 50), str(10**9 + n)]
        for n in range(60)
    ]
    is_tidy = seed >= len(ODD_FIELDS)
    if not is_tidy:  # Past the sample, where only Spark sees it.
        table[-1][rng.choice([0, 1])] = ODD_FIELDS[seed]
    elif seed % 2:  # As in a folder that Spark wrote, where each file has the header.
        table.insert(-1, table[0])
    (tmp_path / "r").write_text("\n".join(map(mark.join, table)), encoding="utf-8")
    taken = []
    monkeypatch.setattr(
        convert, "tidy_rows", lambda *a: taken.append(tidy.tidy_rows(*a)) or taken[0]
    )
    short = outcome(spark, tmp_path / "r")
    assert taken[0] or not is_tidy
    monkeypatch.setattr(convert, "tidy_rows", lambda *_: None)
    assert short == outcome(spark, tmp_path / "r")
