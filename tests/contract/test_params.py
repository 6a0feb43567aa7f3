"""Every estimator is a well-behaved Spark ML stage."""

import inspect

import numpy as np
import pytest
from pyspark.ml import Estimator, Model

from r4tings_recommender import InputError, api
from tests.contract.estimators import ESTIMATORS, each, every


def test_every_public_estimator_is_listed():
    public = (getattr(api, name) for name in api.__all__)
    estimators = {cls for cls in public if isinstance(cls, type) and issubclass(cls, Estimator)}
    assert estimators == {entry.cls for entry in ESTIMATORS}


@every
def test_each_param_has_a_keyword_accessors_and_a_doc(spark, entry):
    estimator, keywords = entry.cls(), inspect.signature(entry.cls).parameters
    assert {param.name for param in estimator.params} == set(entry.cls.settings())
    for name, setting in entry.cls.settings().items():
        title = name[0].upper() + name[1:]
        assert keywords[name].default == getattr(estimator, f"get{title}")() == setting.default
        assert getattr(estimator, f"set{title}")(setting.default) is estimator
        assert f"{name}: {setting.doc}" in estimator.explainParams()


@every
def test_bad_params_are_errors(entry):
    with pytest.raises(InputError, match=r"usercol.*userCol"):
        entry.cls(usercol="u")
    for name, value in {"topN": 0, "userCol": None, "execution": "fast", "verbose": 1}.items():
        with pytest.raises(InputError, match=f"{name} must be"):
            entry.cls(**{name: value})
    assert entry.cls(topN=np.int32(3)).getTopN() == 3


@every
def test_a_copy_is_independent(entry, model):
    assert isinstance(model, Model)
    for stage in entry.build(), model:
        copy = stage.copy({stage.topN: 4}).setUserCol("who")
        assert (type(copy), copy.uid, copy.getTopN()) == (type(stage), stage.uid, 4)
        assert (stage.getTopN(), stage.getUserCol()) == (None, "user")


@each(lambda entry: entry.reads == 1)
def test_param_maps_reach_fit_and_transform(entry, ratings, all_pairs):
    estimator = entry.build(solver="lanczos")
    model = estimator.fit(ratings, {estimator.outputCol: "first"})
    assert model.transform(all_pairs).columns[-1] == "first"
    assert model.transform(all_pairs, {estimator.outputCol: "second"}).columns[-1] == "second"
    assert not estimator.isSet(estimator.outputCol)


@every
def test_an_estimator_saves_and_loads(spark, entry, tmp_path):
    estimator = entry.build(userCol="사용자", ratingCol=None, topN=5)
    estimator.save(str(tmp_path / "e"))
    loaded = entry.cls.load(str(tmp_path / "e"))
    assert (loaded.uid, loaded.explainParams()) == (estimator.uid, estimator.explainParams())
