import inspect
import logging
from dataclasses import fields

import pytest

from r4tings_recommender import read_ratings
from r4tings_recommender.cli.algorithms import Algorithm
from r4tings_recommender.cli.console import reporting
from r4tings_recommender.cli.failures import describe
from r4tings_recommender.cli.reading import Reading
from r4tings_recommender.cli.settings import Settings
from r4tings_recommender.core.frames import pin
from r4tings_recommender.core.log import log, progress


@pytest.mark.parametrize(
    ("args", "told"),
    [
        ("recommend", "Give a ratings file"),
        ("recommend BOOK --set lamda2=1", "Did you mean lambda2?"),
        ("recommend BOOK --set k=0", "k must be a whole number"),
        ("recommend BOOK --set k", "takes NAME=VALUE"),
        ("recommend BOOK --set mf.k=2", "mf is not among"),
        ("recommend BOOK --algorithm mf --baseline simple", "--baseline is for"),
        ("recommend BOOK --format parquet", "add --output"),
        ("recommend BOOK --user-col who", "--user-col"),
        ("recommend BOOK --input-format xml", "--input-format"),
        ("recommend --model BOOK --set k=2", "already fitted"),
        ("recommend --model BOOK", "no saved model"),
        ("explain --model BOOK --item i1", "--user"),
        ("evaluate BOOK --split random --test BOOK", "not both"),
        ("evaluate BOOK --split temporal", "needs times"),
        ("evaluate BOOK --algorithm pure-svd --grid k=1,2 --metric rmse", "predicts no ratings"),
    ],
)
def test_bad_input_gets_one_message(r4tings, book, args, told):
    assert told in r4tings.error(*(book if word == "BOOK" else word for word in args.split()))


def test_outputs_are_checked_before_the_input_is_read(r4tings, book_model, file):
    bad, old = file("bad.csv", "nonsense"), file("old.csv", "old")
    assert "set --overwrite" in r4tings.error("recommend", bad, "--output", old)
    assert "set --overwrite" in r4tings.error("evaluate", bad, "--json", old)
    assert "is the input" in r4tings.error("recommend", bad, "--output", bad, "--overwrite")
    assert "already holds" in r4tings.error("fit", bad, "--model", book_model)
    assert "holds no saved model" in r4tings.error("fit", bad, "--output", old, "--overwrite")
    assert (bad.read_text(), old.read_text()) == ("nonsense", "old")


def test_a_java_failure_is_one_line(spark, file):
    with pytest.raises(Exception, match="\tat ") as failure:
        spark.range(1).write.parquet(str(file("plain", "") / "below"))
    message = describe(failure.value)
    assert "plain" in message
    assert "\n" not in message


def test_a_lost_block_names_the_mend(spark):
    pinned = pin(spark.range(3))
    pinned.release()
    with pytest.raises(Exception, match="Checkpoint block") as failure:
        pinned.frame.collect()
    assert "--checkpoint-dir" in describe(failure.value)


def test_every_keyword_of_the_reader_is_an_option():
    keywords = list(inspect.signature(read_ratings).parameters)[2:]
    assert [field.name for field in fields(Reading)] == keywords


def test_a_setting_goes_where_it_belongs():
    settings = Settings(assignments=["mf.k=7", "k=5", "clip=true"])
    book, mf = settings.recipes([Algorithm.BASELINE_SVD, Algorithm.MF], "skip")
    baseline, svd, last = book.stages
    assert (svd.getK(), mf.stages[0].getK()) == (5, 7)
    assert (baseline.getClip(), last.getClip()) == (False, True)
    assert (baseline.getLambda2(), svd.getRatingCol()) == (25, "residual")
    assert {stage.getHandleInvalid() for stage in book.stages} == {"skip"}


def test_help_lists_the_settings(r4tings):
    text = r4tings("fit", "--help")
    assert all(word in text for word in ("lambda2=25.0", "neighbors=100", "execution=auto"))


def test_progress_off_a_terminal_is_a_few_lines(capsys):
    level = log.level
    with reporting(debug=False):
        for done in range(1, 51):
            progress("Sweeps", done, 50)
    assert capsys.readouterr() == ("", "Sweeps: 1 of 50\nSweeps: 50 of 50\n")
    assert (log.level, logging.getLogger().disabled) == (level, False)
