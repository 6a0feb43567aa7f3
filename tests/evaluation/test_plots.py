import subprocess
import sys

import numpy as np
import pytest
from pyspark.ml.tuning import CrossValidatorModel, TrainValidationSplitModel

import r4tings_recommender as r4
from r4tings_recommender.core.shared_params import HasK


def lines(figure):
    return [line.get_xydata().tolist() for axes in figure.axes for line in axes.lines]


def test_plots_of_models(tiny_model):
    assert lines(r4.plotLearningCurves(tiny_model)) == [
        [[1, 9], [2, 5], [3, 4]],
        [[1, 1.2], [2, 1], [3, 1.1]],
    ]
    figure = r4.plotSpectrum({"SVD": tiny_model, "No spectrum": object()})
    assert lines(figure) == [[[1, 4], [2, 1]]]
    assert figure.axes[0].get_title() == "SVD"
    with pytest.raises(r4.InputError, match="Only the SVD models"):
        r4.plotSpectrum(object())


def test_plots_of_ranked_frames(tiny_model, tiny_train, tiny_test):
    ranked = tiny_model.transform(tiny_test, {"rankCol": "place", "outputCol": "score"})
    ranked, train = (frame.withColumnRenamed("item", "a.b") for frame in (ranked, tiny_train))
    columns = {"itemCol": "a.b", "rankCol": "place"}
    found, chance = lines(r4.plotRankDistribution(ranked, **columns))
    assert (found[99], chance[99]) == ([0.1, 0.5], [0.1, 0.1])
    figure = r4.plotQualityByPopularity({"Tiny": ranked}, train, bins=2, **columns)
    assert lines(figure)[0] == [[1, 0], [2, 1]]


@pytest.mark.usefixtures("spark")
def test_quality_by_k_takes_the_best_of_the_other_settings():
    stage, values = HasK(), [0.3, 0.1, 0.2, 0.4]
    grid = [{stage.k: k, stage.seed: seed} for k in (8, 4) for seed in (0, 1)]
    crossed = CrossValidatorModel(None, avgMetrics=values)
    crossed._set(estimatorParamMaps=grid, evaluator=r4.TopNEvaluator())
    split = TrainValidationSplitModel(None, validationMetrics=values)
    lower = r4.TopNEvaluator(metricName="expectedPercentileRank")
    split._set(estimatorParamMaps=grid, evaluator=lower)
    assert lines(r4.plotQualityByK({"a": crossed, "b": split})) == [
        [[4, 0.4], [8, 0.3]],
        [[4, 0.2], [8, 0.1]],
    ]
    assert lines(r4.plotQualityByK({8: 0.5, 2: 0.1})) == [[[2, 0.1], [8, 0.5]]]


def test_taste_map_of_plain_factors_keeps_the_scores(tiny_model, tiny_train, monkeypatch):
    monkeypatch.setattr(tiny_model, "singularValues", None)
    users, items, _ = r4.plotTasteMap(tiny_model, tiny_train).axes[0].collections
    scores = np.array(users.get_offsets()) @ np.array(items.get_offsets()).T
    assert scores[scores[:, 0].argsort()] == pytest.approx(np.array([[2, -1, 3, 1], [4, 1, 3, 2]]))


def test_missing_matplotlib_names_the_extra(tiny_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"r4tings-recommender\[plot\]"):
        r4.plotSpectrum(tiny_model)


def test_matplotlib_loads_only_to_draw_and_pyplot_never():
    code = (
        "import sys, r4tings_recommender as r4, r4tings_recommender.evaluation.report;"
        "plot = r4.plotQualityByK; print('matplotlib' in sys.modules);"
        "plot({1: 0.5}); print('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False"] * 2
