import random
from collections import Counter
from datetime import date, datetime

import pandas as pd
import pytest
from pyspark.sql import functions as F

from r4tings_recommender import InputError, leaveLastOut, randomSplit, temporalSplit

USER, ITEM, TIME = "사용자 id", "a.b", "t`s"
COLUMNS = {"userCol": USER, "itemCol": ITEM, "timestampCol": TIME}
SPLITS = {
    "random": lambda frame: randomSplit(frame, 0.3, **COLUMNS),
    "temporal": lambda frame: temporalSplit(frame, testFraction=0.3, **COLUMNS),
    "last": lambda frame: leaveLastOut(frame, 2, **COLUMNS),
}


def messy_rows(seed):
    """With repeated pairs, exact duplicates, null ids, and tied and null times."""
    rng = random.Random(seed)
    users, times = [None, *range(25)], [None, *range(12)]
    rows = [
        (rng.choice(users), rng.randrange(9), rng.choice(times), rng.randrange(2))
        for _ in range(150)
    ]
    return rows + rng.sample(rows, 40)


def frame_of(spark, rows):
    data = pd.DataFrame(rows, dtype=object)
    return spark.createDataFrame(data, "u int, i int, t long, x int").toDF(USER, ITEM, TIME, "x")


def bags(split):
    return [Counter(map(tuple, side.collect())) for side in split]


@pytest.mark.parametrize("name", SPLITS)
def test_disjoint_complete_and_blind_to_partitioning(spark, name):
    rows = messy_rows(len(name))
    split = SPLITS[name](frame_of(spark, rows))
    train, test = bags(split)
    assert train
    assert test
    assert train + test == Counter(rows)
    assert not train & test
    assert split[0].columns == split[1].columns == [USER, ITEM, TIME, "x"]
    assert bags(SPLITS[name](frame_of(spark, rows[::-1]).repartition(3))) == [train, test]


@pytest.mark.parametrize("name", SPLITS)
def test_changing_input_is_read_once(spark, name):
    # Unlike rand(), this draws afresh on each evaluation.
    draws = [F.expr("cast(double(reflect('java.lang.Math', 'random')) * 20 AS int)")] * 3
    frame = spark.range(200).select(*draws, "id").toDF(USER, ITEM, TIME, "x")
    train, test = SPLITS[name](frame)
    assert sorted(row.x for row in train.union(test).collect()) == list(range(200))


def test_random_split_keeps_pairs_together_and_splits_again(spark):
    frame = spark.range(8000).selectExpr("id % 50 AS user", "id % 4000 AS item", "id")
    train, test = randomSplit(frame, 0.25, seed=1)
    fit, validation = randomSplit(train, 0.25, seed=2)
    parts = [{(row.user, row.item) for row in side.collect()} for side in (fit, validation, test)]
    assert sum(map(len, parts)) == 4000
    assert [len(part) / 4000 for part in parts] == pytest.approx([9 / 16, 3 / 16, 1 / 4], abs=0.025)


@pytest.mark.parametrize(
    ("time", "cutoff"),
    [
        ("id", 3),
        ("1700000000000000000 + id", 1700000000000000003),
        ("id * 86400", "1970-01-03T23:00:00Z"),
        ("timestamp_seconds(id)", 2.5),
        ("date_add(date'2020-01-01', int(id))", date(2020, 1, 4)),
        ("make_timestamp(2020, 1, 1, 12, int(id), 0)", datetime(2020, 1, 1, 12, 3)),
        ("make_timestamp_ntz(2020, 1, int(id) + 1, 0, 0, 0)", "2020-01-04"),
    ],
)
def test_cutoff_is_the_first_time_of_test(spark, time, cutoff):
    _, test = temporalSplit(spark.range(5).selectExpr("id", f"{time} AS timestamp"), cutoff)
    assert sorted(row.id for row in test.collect()) == [3, 4]


@pytest.mark.parametrize(
    ("time", "rows", "held_out"),
    [
        ("(id * 7919) % 50000", 50_000, 10_000),
        ("least(id, 1)", 10, 9),
        ("if(id < 5, double('nan'), id)", 10, 1),
    ],
)
def test_fraction_is_as_exact_as_ties_allow(spark, time, rows, held_out):
    assert temporalSplit(spark.range(rows).selectExpr(f"{time} timestamp"))[1].count() == held_out


def test_an_empty_side_is_reported(spark, caplog):
    train, _ = temporalSplit(spark.range(4).selectExpr("7 AS timestamp"))
    assert train.count() == 4
    assert "left no test rows" in caplog.text


def test_leave_last_out_agrees_with_a_plain_version(spark):
    rows = messy_rows(0)
    held_out = set()
    for user in {row[0] for row in rows}:
        events = sorted({(-1 if t is None else t, i) for u, i, t, _ in rows if u == user})
        if len(events) > 2:
            held_out |= {(user, i, t) for t, i in events[-2:]}
    _, test = bags(SPLITS["last"](frame_of(spark, [*rows, (99, 1, 1, 0), (99, 2, 2, 0)])))
    assert test == Counter(row for row in rows if row[:3] in held_out)


def test_errors_name_the_mend(spark):
    frame = spark.sql("SELECT 1 user, 1 item, 1 timestamp, 'May' month")
    for call, message in [
        (lambda: randomSplit(frame, 1), "testFraction must be above 0 and below 1"),
        (lambda: randomSplit(frame, userCol="usr"), "Set userCol"),
        (lambda: temporalSplit(frame, "2020-13-01"), "cutoff must be a number, a date"),
        (lambda: temporalSplit(frame, "20200101"), "cutoff must be a number, a date"),
        (lambda: temporalSplit(frame, timestampCol="month"), "holds string"),
        (lambda: leaveLastOut(frame, 0), "n must be a whole number"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
