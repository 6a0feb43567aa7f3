"""Past a limit there is a clear refusal, and under it the answer does not change."""

import numpy as np
import pyarrow as pa
import pytest

import r4tings_recommender as r4
from r4tings_recommender.algorithms import item_knn
from r4tings_recommender.core import compat, frames, resources
from r4tings_recommender.core.local_users import LocalUsers
from scripts.generate import generate
from tests.contract.estimators import each
from tests.contract.serving import near, rows


@each(lambda entry: entry.takes("k") or entry.takes("neighbors"))
def test_too_large_an_item_side_is_refused(entry, ratings, monkeypatch):
    monkeypatch.setattr(resources, "MOST_ITEM_NUMBERS", 10)
    with pytest.raises(r4.InputError, match=r"items times (k|neighbors)=\d+ is over the limit"):
        entry.fit(ratings)


def test_an_item_side_that_the_driver_cannot_hold_is_refused(ratings, monkeypatch):
    monkeypatch.setattr(resources, "free_memory", lambda: 100)
    with pytest.raises(r4.InputError, match="in the driver's Python process"):
        r4.ImplicitALS(k=3).fit(ratings)


def test_auto_leaves_in_spark_what_the_driver_cannot_hold(ratings, monkeypatch):
    expected = near(rows(r4.Popularity().fit(ratings).recommend()))
    monkeypatch.setattr(resources, "free_memory", lambda: 100)
    model = r4.Popularity().fit(ratings)
    assert not isinstance(model._users, LocalUsers)
    assert rows(model.recommend()) == expected


def test_item_knn_refuses_too_many_pairs(ratings, monkeypatch):
    monkeypatch.setattr(item_knn, "_MOST_PAIRS_A_WORKER", 10)
    with pytest.raises(r4.InputError, match="pairs of ratings"):
        r4.ItemKNN().fit(ratings)


def test_item_knn_refuses_more_than_an_executor_holds(ratings, monkeypatch):
    monkeypatch.setattr(item_knn, "_BYTES_A_RATING", 2**50)
    with pytest.raises(r4.InputError, match="memoryOverhead"):
        r4.ItemKNN(execution="distributed").fit(ratings)


def test_a_table_too_large_for_the_heap_arrives_whole_and_in_order(spark, monkeypatch):
    monkeypatch.setattr(resources, "transfer_limit", lambda _: 8 << 20)
    table = pa.table({"n": np.arange(200_000)})
    assert compat.to_arrow(frames.upload(spark, table).frame)["n"].equals(table["n"])


@pytest.mark.parametrize("execution", ["local", "distributed"])
def test_spark_does_not_take_large_results_for_small(
    context, spark, tmp_path, monkeypatch, execution
):
    generate(tmp_path / "r.parquet", 20_000, 10_000, 100)
    monkeypatch.setattr(resources, "transfer_limit", lambda _: 1 << 20)
    lists = (
        r4.Popularity(execution=execution).fit(spark.read.parquet(str(tmp_path))).recommend(topN=20)
    )
    joined = lists.join(spark.range(10**9).toDF("user"), "user")
    assert "Broadcast" not in joined._jdf.queryExecution().executedPlan().toString()
