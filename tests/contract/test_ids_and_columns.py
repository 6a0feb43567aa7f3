import pytest

from r4tings_recommender import InputError
from tests.contract.data import ITEMS, RATINGS, USERS
from tests.contract.estimators import once, shared
from tests.contract.oracle import recommended
from tests.contract.serving import near, rows

# Each keeps the ids in their order, so the lists must be those of the plain ids. All the strings
# are one number, and a double cannot tell the longs apart.
RENAMINGS = {"string": lambda n: "0" * (200 - n) + "7", "bigint": lambda n: 2**62 + n}


@shared
@pytest.mark.parametrize("kind", RENAMINGS)
def test_ids_keep_their_type_and_never_merge(entry, scores, frame, kind):
    new = RENAMINGS[kind]
    given = [(new(user), new(item), rating) for user, item, rating in RATINGS]
    lists = entry.fit(frame(given, f"user {kind}, item {kind}, rating double")).recommend(topN=2)
    assert lists.dtypes[:2] == [("user", kind), ("item", kind)]
    assert (found := rows(lists)) == sorted(found, key=lambda row: (row[0], row[3]))
    assert found == near([(new(u), new(i), *rest) for u, i, *rest in recommended(scores, 2)], 1e-4)


@shared
def test_ids_of_another_kind_are_an_error_naming_both(model, frame):
    texts = frame([("1", 102, 3.0)], "user string, item int, rating double")
    for call in (
        lambda: model.recommend(users="1"),
        lambda: model.recommend(texts),
        lambda: model.transform(texts),
        lambda: model.foldIn(texts),
        lambda: model.recommendForUserSubset(texts, 1),
    ):
        with pytest.raises(InputError, match=r"int.*string"):
            call()


@shared
def test_integer_widths_mix(model, scores, frame):
    user, item, wide = USERS[0], ITEMS[0], 2**32 + USERS[0]
    pairs = frame([(user, item), (wide, item)], "user long, item short")
    scored = model.transform(pairs, {model.coldStartStrategy: "drop"})
    assert rows(scored) == near([(user, item, scores[user, item])])
    lists = model.recommend(topN=1, users=[user, wide]).select("user", "fallback")
    assert rows(lists) == [(user, False), (wide, True)]


@shared
@pytest.mark.parametrize("names", [("사용자 id", "a.b", "r`s"), ("item", "user", "평점")])
def test_any_column_names_work(entry, scores, ratings, names):
    renamed = ratings.toDF(*names)
    model = entry.fit(renamed, userCol=names[0], itemCol=names[1], ratingCol=names[2])
    lists = model.setOutputCol("점수.1").recommend(renamed, 2)
    assert lists.columns[:3] == [*names[:2], "점수.1"]
    assert rows(lists) == near(recommended(scores, 2))
    scored = model.transform(renamed, {model.rankCol: "r.k"})
    assert sorted(row[:4] for row in rows(scored)) == near([(*r, scores[r[:2]]) for r in RATINGS])


@once
def test_awkward_names_reach_every_result(entry, ratings):
    user, item = "u.`1", "항목 id"
    renamed = ratings.toDF(user, item, "rating")
    model = entry.fit(renamed, userCol=user, itemCol=item)
    assert model.recommendForUserSubset(renamed, 1).first().recommendations[0][item] in ITEMS
    assert model.recommendForItemSubset(renamed, 1).first().recommendations[0][user] in USERS
    if entry.relates:
        assert model.similarItems(1, renamed).first()[item] == ITEMS[0]
        assert model.similarUsers(1, renamed).first()[user] == USERS[0]
    if entry.explains:
        assert model.explain(renamed, 1).first()[user] == USERS[0]


@once
def test_text_ids_and_awkward_names_work_distributed(entry, frame):
    new, names = RENAMINGS["string"], {"userCol": "u.`1", "itemCol": "항목 id"}
    given = [(new(user), new(item), rating) for user, item, rating in RATINGS]
    texts = frame(given, "u string, i string, r double").toDF(*names.values(), "rating")
    local, spread = (
        rows(entry.fit(texts, execution=execution, maxIter=2, **names).recommend(texts, 2))
        for execution in ("local", "distributed")
    )
    assert len(local) == 2 * len(USERS)
    assert spread == near(local, 1e-4)
