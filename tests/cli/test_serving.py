import pytest
from pyspark.ml import Pipeline

from r4tings_recommender import ItemKNN


def column(rows, name):
    return [row[name] for row in rows]


def test_a_saved_model_gives_the_workbooks_list_with_titles(r4tings, book_model, file):
    titles = file("titles.csv", "item,title\ni3,Three\ni5,=Five\ni7,Seven\n")
    rows = r4tings.rows("recommend", "--model", book_model, "--user", "u4", "--items", titles)
    assert column(rows, "item") == ["i5", "i7", "i3", "i10"]
    assert column(rows, "title") == ["'=Five", "Seven", "Three", ""]
    assert float(rows[0]["score"]) == pytest.approx(4.2518412, abs=1e-7)


def test_lists_narrow_what_a_folded_in_user_gets(r4tings, book_model, file):
    rows = r4tings.rows(
        *("recommend", "--model", book_model, "--user", "new", "--include-seen"),
        *("--fold-in", file("new.csv", "user,item,rating\nnew,i1,5\nnew,i2,1\n")),
        *("--candidates", file("in.csv", "item\ni1\ni3\ni5\n")),
        *("--exclude", file("out.csv", "user,item\nnew,i3\n")),
    )
    assert sorted(column(rows, "item")) == ["i1", "i5"]
    assert set(column(rows, "fallback")) == {"false"}


def test_predict_scores_pairs_in_order(r4tings, book_model, file):
    pairs = file("pairs.csv", "user,item\nu4,i7\nu4,i5\n")
    rows = r4tings.rows("predict", pairs, "--model", book_model, "--rank")
    scores = [float(score) for score in column(rows, "score")]
    assert scores == pytest.approx([4.2518412, 4.2344147], abs=1e-7)
    assert column(rows, "rank") == ["1", "2"]


@pytest.mark.parametrize(("item", "score"), [([], 4.2518412), (["--item", "i7"], 4.2344147)])
def test_an_explanation_sums_to_the_score(r4tings, book_model, file, item, score):
    titles = file("titles.csv", "".join(f"i{n},Film {n}\n" for n in range(1, 11)))
    rows = r4tings.rows("explain", "--model", book_model, "--user", "u4", "--items", titles, *item)
    assert sum(map(float, column(rows, "contribution"))) == pytest.approx(score, abs=1e-7)
    sources = [row for row in rows if row["kind"] == "item"]
    assert column(sources, "source_title") == [f"Film {r['source_item'][1:]}" for r in sources]
    shares = [float(share) for share in column(sources, "contribution")]
    assert len(shares) > 1
    assert shares == sorted(shares, reverse=True)


def test_similar_lists_others_and_names_an_unknown_id(r4tings, book_model):
    rows = r4tings.rows("similar", "--model", book_model, "--user", "u4", "--top-n", 2)
    assert column(rows, "rank") == ["1", "2"]
    assert "u4" not in column(rows, "similar_user")
    assert "'i99'" in r4tings.error("similar", "--model", book_model, "--item", "i99")


def test_info_tells_the_size_and_the_format(r4tings, book_model):
    words = " ".join(r4tings("info", book_model).split())
    assert "Model BaselineSingleValueDecompositionModel Users 5 Items 10 Ratings 30" in words
    assert "Format version 1" in words


def test_a_pipeline_from_python_serves_with_its_own_id_types(r4tings, spark, tmp_path, file):
    events = [(7, "007"), (8, "007"), (8, "7"), (8, "9")]
    frame = spark.createDataFrame(events, "who int, what string")
    stage = ItemKNN(userCol="who", itemCol="what", ratingCol=None, topN=1)
    Pipeline(stages=[stage]).fit(frame).save(str(tmp_path / "model"))
    serve = ("recommend", "--model", tmp_path / "model")
    rows = r4tings.rows(*serve, "--user", "7", "--candidates", file("in.csv", "item\n7\n"))
    assert [(row["user"], row["item"]) for row in rows] == [("7", "7")]
    assert "'007' in --user" in r4tings.error(*serve, "--user", "007")
    assert "'007' in" in r4tings.error(*serve, "--exclude", file("out.csv", "user,item\n007,9\n"))


def test_plain_events_suit_only_the_count_models(r4tings, file, tmp_path):
    events, out = file("events.csv", "user,item\n1,a\n2,a\n2,b\n"), tmp_path / "lists.csv"
    assert "needs ratings" in r4tings.error("recommend", events)
    assert r4tings("recommend", events, "--algorithm", "popularity", "--output", out) == ""
    assert out.read_text() == "user,item,score,rank,fallback\n1,b,1.0,1,false\n"


@pytest.mark.parametrize(
    ("name", "layout", "types"),
    [
        ("ml-latest-small/ratings.csv", {"header": True}, "long, item long, rating double, t long"),
        ("movietweetings/ratings.dat", {"sep": "::"}, "long, item string, rating double, t long"),
        (
            "lastfm-2k/user_artists.dat",
            {"sep": "\t", "header": True},
            "long, item long, rating int",
        ),
    ],
)
def test_original_files_give_the_lists_of_parquet_copies(
    r4tings, spark, real_data, tmp_path, name, layout, types
):
    original, copy = real_data / name, tmp_path / "copy"
    spark.read.csv(str(original), f"user {types}", **layout).write.parquet(str(copy))
    quick = ("--algorithm", "baseline", "--user", 2, "--user", 50)
    lists = r4tings("recommend", original, *quick)
    assert len(lists.splitlines()) == 21
    assert lists == r4tings("recommend", copy, *quick)
