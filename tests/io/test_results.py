"""Writing and printing results."""

import os
import signal
import threading

import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F
from pyspark.sql import types as T

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.core.filesystem import is_connect
from r4tings_recommender.io import display, results
from r4tings_recommender.io.results import (
    check_output,
    print_result,
    refuse_inputs,
    write_result,
    write_text,
)

CSV = 'rank,item,score\n1,\'=1+1,-0.5\n2,"a, ""b""",2.0\n3,-7,\n10,\'@x,1.25\n'


@pytest.fixture
def folder(spark, tmp_path):
    if is_connect(spark):
        pytest.skip("Spark Connect has no file system calls")
    return tmp_path


@pytest.fixture
def frame(spark):
    return spark.sql(
        "SELECT rank, item, double(score) AS score FROM VALUES (10, '@x', 1.25), "
        "(2, 'a, \"b\"', 2), (1, '=1+1', -0.5), (3, '-7', NULL) AS t(rank, item, score)"
    )


def test_csv_is_one_sorted_file_with_no_formula(frame, folder, capsys):
    path = folder / "top [1].csv"
    write_result(frame, path, format="csv", overwrite=False, order=["rank"])
    assert path.read_text() == CSV
    write_result(frame.orderBy("rank"), path, format="csv", overwrite=True, order=[])
    assert path.read_text() == CSV
    write_result(frame.limit(0), path, format="csv", overwrite=True, order=["rank"])
    assert path.read_text() == "rank,item,score\n"
    assert os.listdir(folder) == [path.name]
    print_result(frame, format="csv", order=["rank"])
    assert capsys.readouterr().out == CSV


def test_a_long_table_streams_and_replaces_parquet(frame, folder, capsys, monkeypatch):
    monkeypatch.setattr(results, "PAGE_ROWS", 2)
    path = folder / "new" / "top"
    write_result(frame, path, format="parquet", overwrite=False, order=[])
    assert pq.read_table(path).num_rows == 4
    write_result(frame, path, format="table", overwrite=True, order=["rank"])
    print_result(frame, format="table", order=["rank"])
    assert capsys.readouterr().out == path.read_text()
    assert path.read_text().splitlines()[::2] == [
        "rank  item         score",
        '   2  a, "b"   2.0000000',
        "  10  @x       1.2500000",
    ]
    assert os.listdir(path.parent) == ["top"]


def test_table_aligns_wide_text_and_disarms_controls():
    schema = T.StructType().add("title", "string").add("x", "double")
    assert list(display.table_lines(schema, [("日本語", -1e-9), ("\x1b\n\u202e", 1 / 3)])) == [
        "title                 x\n",
        "日本語        0.0000000\n",
        "\\x1b\\n\\u202e  0.3333333\n",
    ]


def test_a_failed_job_keeps_the_old_result(spark, frame, folder):
    write_text(spark, folder / "top", "old", overwrite=False)
    broken = frame.withColumn("x", F.raise_error("no luck").cast("string"))
    with pytest.raises(Exception, match="no luck"):
        write_result(broken, folder / "top", format="parquet", overwrite=True, order=[])
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"top": "old"}


def test_ctrl_c_stops_the_write_and_leaves_nothing(spark, folder):
    endless = spark.range(10**15).where("xxhash64(id) = 0")
    main = threading.main_thread().ident
    timer = threading.Timer(1, signal.pthread_kill, (main, signal.SIGINT))
    # Spark's own handler would cancel the job and hide whether ours does.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            write_result(endless, folder / "top", format="parquet", overwrite=False, order=[])
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)
    assert os.listdir(folder) == []
    assert list(spark.sparkContext.statusTracker().getActiveJobsIds()) == []


def test_an_interrupted_swap_puts_the_old_result_back(spark, folder, monkeypatch):
    (folder / "top").mkdir()
    (folder / "top/_SUCCESS").touch()

    def interrupted(source, target):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_text(spark, folder / "top", "new", overwrite=True)
    assert [path.name for path in folder.rglob("*")] == ["top", "_SUCCESS"]


@pytest.mark.parametrize(
    "output", ["data/in", "data/../data/in/", "link/in", "data", "data/in/out", "outside", "hard"]
)
def test_an_input_is_never_the_output(spark, folder, output):
    (folder / "data/in").mkdir(parents=True)
    (folder / "link").symlink_to(folder / "data")
    (folder / "outside").touch()
    (folder / "data/in/part").symlink_to(folder / "outside")
    os.link(folder / "outside", folder / "hard")
    inputs = [None, f"file://{folder}/data/in"]
    with pytest.raises(InputError, match="the input"):
        check_output(spark, f"{folder}/{output}", overwrite=True, inputs=inputs)
    refuse_inputs(spark, folder / "data/in2", inputs)


@pytest.mark.parametrize(
    ("output", "overwrite", "cause"),
    [
        ("notes", False, "already exists"),
        (".", True, "left alone"),
        ("notes/x", True, "not a folder"),
    ],
)
def test_other_files_are_kept(spark, folder, output, overwrite, cause):
    (folder / "notes").write_text("mine")
    with pytest.raises(InputError, match=cause):
        write_text(spark, folder / output, "new", overwrite=overwrite)
    assert (folder / "notes").read_text() == "mine"


def test_another_file_system(spark, frame, folder):
    spark.conf.set("fs.viewfs.mounttable.results.link./out", folder.as_uri())
    spark.conf.set("fs.viewfs.impl.disable.cache", "true")
    path = "viewfs://results/out/top.csv"
    write_text(spark, path, "old", overwrite=False)
    write_result(frame, path, format="csv", overwrite=True, order=["rank"])
    assert (folder / "top.csv").read_text() == CSV
    with pytest.raises(InputError, match="holds the input"):
        refuse_inputs(spark, "viewfs://results/out/", [path])
