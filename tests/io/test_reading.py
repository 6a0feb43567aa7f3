"""The readers, through Spark."""

import gzip
import logging
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.io.lists import read_ids, read_items
from r4tings_recommender.io.ratings import read_ratings
from r4tings_recommender.io.source import SAMPLE_BYTES

PLAIN = "user,item,rating\nZoë,007,3.5\nRenée,7,4\n"
ROWS = [("Renée", "7", 4.0), ("Zoë", "007", 3.5)]
PAST_THE_SAMPLE = b"user,item,rating\n" + b"1,2,3\n" * (SAMPLE_BYTES // 5)


@pytest.fixture
def file(tmp_path):
    def write(content, name="ratings [1] 100%.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def rows(frame):
    return sorted(map(tuple, frame.collect()))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '\ufeffMay\r\nUser;Item;Rating\r\n;;\r\n"Zoë" ; 007;3,5;\r\nRenée;7 ;4\r\n'),
        ("a.txt.gz", gzip.compress("Zoë   007 3.5\n Renée 7  4e0 \n".encode())),
        ("packed", gzip.compress(PLAIN.encode("utf-16"))),
        (
            "a.json",
            '{"user":"Zoë","item":"007","stars":3.5}\n{"stars":"4","item":7,"user":"Renée"}',
        ),
    ],
    ids=["spreadsheet", "spaces", "utf-16", "json"],
)
def test_forms_of_one_file(spark, file, name, content):
    assert rows(read_ratings(spark, file(content, name))) == ROWS


def test_only_ids_that_round_trip_become_long(spark, file, caplog):
    caplog.set_level(logging.INFO, "r4tings_recommender")
    path = file("-1,99999999999999999999,2024-01-31T10:00:00\n0,2,2024/02/01\n")
    assert rows(read_ratings(spark, path)) == [
        (-1, "99999999999999999999", datetime(2024, 1, 31, 10)),
        (0, "2", datetime(2024, 2, 1)),
    ]
    (message,) = caplog.messages
    assert "commas with no header; user = column 1, item = column 2, timestamp = " in message


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2,4d", "rating that is not a number"),
        ("1,2,3,5", "other than 3 field"),
        (",2,3", "no user"),
        ("Total,9,9", "row of totals"),
    ],
)
def test_a_bad_row_is_shown(spark, file, row, cause):
    with pytest.raises(InputError, match=f"'{row}'.*{cause}"):
        read_ratings(spark, file(f"{PAST_THE_SAMPLE.decode()}{row}\n"))


def test_skipping_is_announced(spark, file, caplog):
    path = file(PLAIN + "a,1,NaN\nb,1,1e999\nc,1,\nd,1\n")
    assert rows(read_ratings(spark, path, handleInvalid="skip")) == ROWS
    assert "4 of 6 rows cannot be used. 'a,1,NaN'" in caplog.text


def test_another_encoding_past_the_sample(spark, file):
    path = file(PAST_THE_SAMPLE + "Zoë,2,3\n".encode("cp1252"))
    with pytest.raises(InputError, match="`encoding`"):
        read_ratings(spark, path)
    assert read_ratings(spark, path, encoding="cp1252").where("user = 'Zoë'").count() == 1


def test_a_quoted_line_end_past_the_sample(spark, file):
    frame = read_ratings(spark, file(PAST_THE_SAMPLE + b'"a\n""b"", c",2,5\n'))
    assert rows(frame.where("rating = 5")) == [('a\n"b", c', 2, 5.0)]


def test_thousands_need_the_decimal_mark(spark, file):
    path = file("user\titem\tplays\n1\t2\t1.234\n1\t3\t640\n")
    frame = read_ratings(spark, path, decimal=",", idType="string")
    assert rows(frame) == [("1", "2", 1234.0), ("1", "3", 640.0)]


def test_a_folder_of_text(spark, file, tmp_path):
    file("", "a.csv")
    file("user,item\n1,2\n", "b.csv")
    file("user,item\n3,4\n", "c.csv")
    assert rows(read_ratings(spark, tmp_path)) == [(1, 2), (3, 4)]
    file("item,user\n5,6\n", "d.csv")
    with pytest.raises(InputError, match="a header unlike the first"):
        read_ratings(spark, tmp_path)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("user,item\n", {}, "no rows"),
        (b"PK\x03\x04", {}, "workbook"),
        (b"PAR1 and no more", {}, "damaged"),
        (gzip.compress(PLAIN.encode())[:-9], {}, "damaged"),
        ('[{"user": 1, "item": 2}]', {}, "JSON Lines"),
        ('{"user": 1, "item": 2}\n{"user": 1, "it', {}, "broken JSON"),
        ("1,2,3,01/02/2024\n", {}, "`timestampCol`"),
        (PLAIN, {"encoding": "ascii"}, "`encoding`"),
        (PLAIN, {"format": "parquet"}, "not parquet"),
        (PLAIN, {"skipRows": -1}, "`skipRows`"),
        (PLAIN, {"handleInvalid": "keep"}, "`handleInvalid`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(spark, file, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read_ratings(spark, file(content), **options)


def test_parquet_keeps_its_types_and_parses_text_ratings(spark, tmp_path):
    path = tmp_path / "a.parquet"
    users, stars = pa.array([1], pa.int32()), pa.array([3.5], pa.float32())
    pq.write_table(
        pa.table({"user.id": users, "movieId": ["7"], "stars": stars, "x": ["2,5"]}), path
    )
    frame = read_ratings(spark, path)
    assert frame.dtypes == [("user", "int"), ("item", "string"), ("rating", "float")]
    assert rows(read_ratings(spark, path, ratingCol="x")) == [(1, "7", 2.5)]


def test_catalogue_table(spark):
    spark.sql("CREATE TEMP VIEW io_plays AS SELECT 1 AS customer_id, 'a' AS sku, 2 AS plays")
    assert rows(read_ratings(spark, "io_plays")) == [(1, "a", 2)]
    spark.catalog.dropTempView("io_plays")
    with pytest.raises(InputError, match="no such file, folder or table"):
        read_ratings(spark, "io_plays")


def test_titles(spark, file):
    path = file('movieId,title\n01,"B, The"\n2,"Odd" Al\n2,Z\n3,\n')
    assert rows(read_items(spark, path)) == [("01", "B, The"), ("2", '"Odd" Al'), ("3", None)]


def test_ids(spark, file):
    assert rows(read_ids(spark, file("3\n\n4\n"))) == [(3,), (4,)]
    empty = read_ids(spark, file("userId,movieId\n"))
    assert (empty.columns, empty.count()) == (["user", "item"], 0)


@pytest.mark.parametrize(
    ("ratings", "titles"),
    [
        ("ml-latest-small/ratings.csv", "movies.csv"),
        ("movietweetings/ratings.dat", "movies.dat"),
        ("lastfm-2k/user_artists.dat", "artists.dat"),
    ],
)
def test_published_files_equal_their_parquet(spark, real_data, ratings, titles):
    path = real_data / ratings
    frame = read_ratings(spark, path).toPandas()
    parts = [pq.read_table(path.with_name(f"{part}.parquet")) for part in ("train", "test")]
    expected = pa.concat_tables(parts).to_pandas()
    # One of the copies holds integer user ids as text.
    assert frame.user.dtype == "int64"
    expected["user"] = expected.user.astype("int64")
    assert sorted(frame.itertuples(index=False)) == sorted(expected.itertuples(index=False))
    items = read_items(spark, path.with_name(titles)).toPandas()
    assert items.title.notna().all()
    assert set(frame["item"].astype(str)) <= set(items["item"])


def test_gzip_cut_short_past_the_sample(spark, file):
    with pytest.raises(InputError, match="damaged"):
        read_ratings(spark, file(gzip.compress(PAST_THE_SAMPLE * 2)[:-20], "a.csv.gz"))
