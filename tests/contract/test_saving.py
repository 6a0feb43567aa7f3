import shutil

import pytest
from pyspark.ml import PipelineModel

from r4tings_recommender import InputError, RecommenderModel
from r4tings_recommender.core import tables
from tests.contract.data import RATINGS
from tests.contract.estimators import every, once, shared
from tests.contract.oracle import recommended
from tests.contract.serving import assert_same_answers, near, rows, served


def reloaded(model, path):
    model.save(str(path))
    loaded = type(model).load(str(path))
    shutil.rmtree(path)
    return loaded


@every
def test_a_loaded_model_keeps_its_params_and_folds_in_alike(model, ratings, tmp_path):
    loaded, newcomers = reloaded(model, tmp_path / "m"), ratings.withColumn("user", -ratings.user)
    assert loaded.uid == model.uid
    assert loaded.extractParamMap() == model.extractParamMap()
    assert rows(loaded.recommend(newcomers)) == rows(model.recommend(newcomers))


@shared
def test_a_loaded_model_answers_every_call_alike(entry, model, answers_of, ratings, tmp_path):
    assert_same_answers(served(reloaded(model, tmp_path / "m"), ratings), answers_of(entry), 0)


@once
def test_a_failed_save_leaves_the_old_model(entry, model, scores, frame, tmp_path, monkeypatch):
    path, write_table = str(tmp_path / "m"), tables.write_table
    model.save(path)

    def fail_on_the_second_table(table, folder):
        if str(folder).endswith("users"):
            raise OSError("The disk is full.")
        write_table(table, folder)

    monkeypatch.setattr(tables, "write_table", fail_on_the_second_table)
    with pytest.raises(OSError, match="disk is full"):
        entry.fit(frame(RATINGS[:40])).write().overwrite().save(path)
    assert rows(RecommenderModel.load(path).recommend()) == near(recommended(scores, 10))


@once
@pytest.mark.parametrize("execution", ["local", "distributed"])
def test_a_loaded_model_can_overwrite_its_own_path(model, scores, tmp_path, execution):
    path = str(tmp_path / "m [1]")
    model.copy().setExecution(execution).save(path)
    loaded = type(model).load(path)
    with pytest.raises(InputError, match="overwrite"):
        loaded.save(path)
    loaded.setTopN(4).write().overwrite().save(path)
    again = type(model).load(path)
    assert again.getTopN() == 4
    assert rows(again.recommend()) == near(recommended(scores, 10))


@once
def test_a_loaded_pipeline_survives_sparks_deleting_writer(model, scores, tmp_path):
    path = str(tmp_path / "m")
    PipelineModel([model]).save(path)
    PipelineModel.load(path).write().overwrite().save(path)
    assert rows(PipelineModel.load(path).stages[0].recommend()) == near(recommended(scores, 10))


@once
def test_a_folder_that_holds_no_model_is_left_alone(model, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="no saved model"):
        model.write().overwrite().save(str(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
