import math

import pytest
from pyspark.ml import Pipeline, PipelineModel

from r4tings_recommender import InputError, LogScaler, MomentumWeight, RatingThreshold, dropRepeats


def table(spark, values, *columns):
    return spark.sql(f"SELECT * FROM VALUES {values}").toDF(*columns)


def last_column(frame):
    return [row[-1] for row in sorted(frame.collect(), key=lambda row: row[0])]


def paper_weight(t):
    return math.exp(-(2 * t - 6)) / (1 + math.exp(-(2 * t - 6)))


def test_drop_repeats_of_two_parts_of_one_frame(spark):
    values = "(0, 1, 1), (0, 2, 2), (1, 1, 1), (1, 1, 2), (1, 1, 2), (1, 2, 1)"
    frame = table(spark, values, "week", "u.id", "i`d")
    kept = dropRepeats(
        frame.where("week = 1"), frame.where("week = 0"), userCol="u.id", itemCol="i`d"
    )
    assert sorted(map(tuple, kept.collect())) == [(1, 1, 2), (1, 1, 2), (1, 2, 1)]


def test_drop_repeats_refuses_to_compare_text_with_numbers(spark):
    test, train = (table(spark, row, "user", "item") for row in ("('007', 1)", "(7, 1L)"))
    with pytest.raises(InputError, match=r"Train holds int ids, but .* test holds string"):
        dropRepeats(test, train)


def test_threshold_replaces_the_rating(spark):
    frame = table(spark, "(1, 0.49), (2, 0.5), (3, 2.0), (4, NULL)", "id", "r.`x")
    result = RatingThreshold(ratingCol="r.`x").transform(frame)
    assert result.columns == frame.columns
    assert last_column(result) == [0, 0.5, 2, None]


def test_log_scaling_keeps_the_sign(spark):
    frame = table(spark, "(1, 0), (2, 4), (3, -4)", "id", "rating")
    scaled = LogScaler(epsilon=2, outputCol="scaled").transform(frame)
    assert last_column(scaled) == pytest.approx([0, math.log(3), -math.log(3)])
    with pytest.raises(InputError, match="already has a column 'id'"):
        LogScaler(outputCol="id").transform(frame)
    with pytest.raises(InputError, match="set outputCol"):
        LogScaler(ratingCol=None).transform(frame)


def test_momentum_from_positions(spark):
    frame = table(spark, "(1, 2), (3, 2), (5, 2), (9000, 2)", "t", "rating")
    found = last_column(MomentumWeight(positionCol="t").transform(frame))
    assert found == pytest.approx([2 * paper_weight(1), 1, 2 * paper_weight(5), 0])


@pytest.mark.parametrize(
    ("session", "positions"),
    [(None, [1, 2, 3, 4, 5, 1, 1]), ("channel", [1, 2, 1, 1, 2, 1, 1])],
)
def test_momentum_counts_from_each_tuning_in(spark, session, positions):
    values = (
        "(5, 'a', 50, 'x'), (1, 'a', 10, 'x'), (2, 'a', 20, 'x'), (3, 'a', 30, 'y'), "
        "(4, 'a', 40, 'x'), (6, 'a', NULL, 'x'), (7, 'b', 25, 'x')"
    )
    frame = table(spark, values, "item", "user", "timestamp", "channel")
    result = MomentumWeight(sessionCol=session, ratingCol=None, outputCol="w").transform(frame)
    assert result.columns == [*frame.columns, "w"]
    assert last_column(result) == pytest.approx([paper_weight(t) for t in positions])


def test_stages_save_in_a_pipeline(spark, tmp_path):
    frame = table(spark, "(3, 0.8), (4, 6.0)", "t", "rating")
    stages = [MomentumWeight(positionCol="t", b=8), RatingThreshold(threshold=1), LogScaler()]
    Pipeline(stages=stages).fit(frame).save(str(tmp_path / "saved"))
    loaded = PipelineModel.load(str(tmp_path / "saved"))
    assert last_column(loaded.transform(frame)) == pytest.approx([0, math.log(4)])
