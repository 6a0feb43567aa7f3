"""Models of every released format open, and the format's page is enough to score from one."""

import json
import re
from pathlib import Path

import pytest

from r4tings_recommender import RecommenderModel

HERE = Path(__file__).parent
SAVED = sorted(path for path in HERE.glob("version-*/*") if path.is_dir())
every_model = pytest.mark.parametrize(
    "path", SAVED, ids=lambda path: f"{path.parent.name}-{path.name}"
)


def lists_when_saved(path, within=1e-6):
    rows = json.loads(path.with_name("lists.json").read_text())[path.name]
    return [(user, item, pytest.approx(score, abs=within)) for user, item, score in rows]


@every_model
def test_it_opens_whole(spark, book_ratings, path):
    model = RecommenderModel.load(path)
    assert type(model).__name__ == path.name
    assert [row[:3] for row in model.recommend(topN=2).collect()] == lists_when_saved(path)
    if model.getRatingCol() == "rating":
        # Folding in solves afresh, and each solve may be 1e-5 off, by the processor's rounding.
        folded = model.foldIn(book_ratings).recommend(topN=2).collect()
        assert [row[:3] for row in folded] == lists_when_saved(path, within=2e-5)


@every_model
def test_the_documented_reader_scores_it_without_spark(path):
    page, names = (HERE.parents[1] / "docs/model-format.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    for user, item, score in lists_when_saved(path):
        assert names["scores"](path, user)[item] == score
