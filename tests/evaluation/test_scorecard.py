import json
from dataclasses import replace

import pytest

from r4tings_recommender.evaluation.scorecard import measure, table, to_json


def test_worked_figures(tiny_card):
    assert tiny_card.figures() == pytest.approx(
        {
            "rmse": ((1 + 4 + 4 + 16) / 4) ** 0.5,
            "mae": (1 + 2 + 2 + 4) / 4,
            "precision": 1 / 3,
            "recall": 1 / 6,
            "ndcg": 1 / 3,
            "map": 1 / 3,
            "mrr": 1 / 3,
            "hitRate": 1 / 3,
            "expectedPercentileRank": 3 / 4,
            "coverage": 2 / 4,
            "coldShare": 2 / 4,
            "fitSeconds": 1.25,
        }
    )


def test_worked_details(tiny_card):
    details = tiny_card.details
    assert details.objective == {1: 9, 2: 5, 3: 4}
    assert [details.rank_distribution[x] for x in (0.001, 0.999, 1)] == [0.5, 0.5, 1]
    assert details.by_popularity == {1: 0, 3: 1}
    assert sorted(details.taste_map.users) == [(1, -1), (2, 1)]
    assert details.taste_map.items == [(2, 0), (0, 1), (2, -1), (1, 0)]
    assert details.taste_map.labels[1:] == [r"$\frac$", "3", "4"]


def test_without_ratings_or_details(tiny_model, tiny_train, tiny_test):
    test = tiny_test.drop("rating")
    card = measure(tiny_model, tiny_train, test, name="x", fit_seconds=0, predicts_ratings=False)
    assert (card.rmse, card.mae, card.details) == (None, None, None)
    assert (card.coverage, card.ranking["expectedPercentileRank"]) == (0.75, 0.5)
    assert "RMSE" not in table([card])
    ranked = tiny_model.transform(test, {"rankCol": "rank", "outputCol": "score"})
    assert not ranked.storageLevel.useMemory


def test_table(tiny_card):
    other = replace(tiny_card, name="Popularity", rmse=None, mae=None, settings={})
    assert table([tiny_card, other]).splitlines() == [
        "Model        RMSE    MAE   Prec  Recall   NDCG    MAP    MRR    Hit     EPR  Cover   Cold   Fit",  # noqa: E501
        "Tiny        2.500  2.250  0.333   0.167  0.333  0.333  0.333  0.333  0.7500  50.0%  50.0%  1.2s",  # noqa: E501
        "Popularity      -      -  0.333   0.167  0.333  0.333  0.333  0.333  0.7500  50.0%  50.0%  1.2s",  # noqa: E501
        "",
        "Lists of the top 1. EPR is the expected percentile rank: lower is better.",
        "Tiny: k=2, regParam=0.1",
    ]


def test_json(tiny_card):
    tuned = replace(tiny_card, mae=None, tuning=[({"k": 2}, 0.3)], tuning_metric="ndcg")
    [record] = json.loads(to_json([tuned]))
    assert (record["name"], record["rmse"], record["mae"]) == ("Tiny", 2.5, None)
    assert record["tuning"] == [{"settings": {"k": 2}, "value": 0.3}]


def test_an_empty_test_set_gives_no_nan(tiny_model, tiny_train, tiny_test):
    test = tiny_test.limit(0)
    card = measure(tiny_model, tiny_train, test, name="x", fit_seconds=0, predicts_ratings=True)
    assert (card.rmse, card.coverage, card.cold_share, card.ranking["ndcg"]) == (None, 0, 0, 0)
