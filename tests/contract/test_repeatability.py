"""The same ratings give the same model, however and wherever they are held."""

import random

import pytest

from r4tings_recommender.core import resources
from tests.contract.data import RATINGS
from tests.contract.estimators import each, every, once, shared
from tests.contract.oracle import recommended
from tests.contract.serving import assert_same_answers, near, rows, served


@every
def test_order_and_partitions_do_not_matter(entry, scores, frame):
    shuffled = frame(random.Random(0).sample(RATINGS, len(RATINGS))).repartition(3)
    assert rows(entry.fit(shuffled).recommend()) == near(recommended(scores, 10))


@every
def test_the_core_count_does_not_matter(entry, ratings, monkeypatch):
    lists = []
    for cores in 1, 3:
        monkeypatch.setattr(resources, "driver_threads", lambda _, cores=cores: cores)
        lists.append(rows(entry.fit(ratings, numBlocks=4, solver="lanczos").recommend()))
    assert lists[0] == near(lists[1], 1e-4)


@shared
def test_distributed_equals_local(entry, ratings):
    local, spread = (
        served(entry.fit(ratings, execution=execution, numBlocks=3, maxIter=2), ratings)
        for execution in ("local", "distributed")
    )
    assert_same_answers(spread, local)


@once
def test_requests_too_large_for_the_driver(entry, answers_of, ratings, monkeypatch):
    model, expected = entry.fit(ratings), dict(answers_of(entry))
    # These take no request, so the limit does not touch them.
    skip = ["recommend", "recommendForAllUsers", "recommendForAllItems", "similarItems"]
    monkeypatch.setattr(resources, "transfer_limit", lambda _: 16)
    # A filter keeps the rows from being read straight from their files.
    answers = served(model, ratings.where("rating > 0"), skip)
    assert_same_answers(answers, {name: expected[name] for name in expected if name not in skip})


@once
@pytest.mark.parametrize("execution", ["local", "distributed"])
def test_input_that_changes_is_read_once(entry, ratings, tmp_path, execution):
    tally = tmp_path / "reads"

    def counted(batches):
        with tally.open("a") as file:
            file.write("x")
        yield from batches

    model = entry.fit(ratings.mapInArrow(counted, ratings.schema), execution=execution, maxIter=2)
    assert model.recommend(topN=1).count() == 20
    assert tally.read_text() == "x" * entry.reads


@each(lambda entry: entry.takes("maxIter"))
@pytest.mark.parametrize(
    "execution", ["local", pytest.param("distributed", marks=pytest.mark.slow)]
)
def test_200_iterations_need_no_checkpoint_directory(entry, ratings, execution):
    objective = entry.fit(ratings, maxIter=200, tol=0, execution=execution).objectiveHistory
    assert len(objective) == 200
    assert objective[-1] < objective[0]
