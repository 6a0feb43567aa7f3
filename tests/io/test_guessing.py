"""The guesses, which need no Spark."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from r4tings_recommender.core.errors import InputError
from r4tings_recommender.io.layout import guess_layout
from r4tings_recommender.io.notation import guess_decimal
from r4tings_recommender.io.roles import id_roles, rating_roles, title_roles
from r4tings_recommender.io.source import SAMPLE_BYTES, Source
from r4tings_recommender.io.tables import text_columns

RATINGS = rating_roles, ("user", "item", "rating", "timestamp")
TITLES = title_roles, ("item", "title")
IDS = id_roles, ("user", "item")


def first_row(text, kind=RATINGS, **choices):
    """The first row of data, with its fields in the order of the roles that were found."""
    choose, roles = kind
    layout = guess_layout(text, named=tuple(c for c in choices.values() if isinstance(c, str)))
    columns = text_columns(layout.names, layout.rows, layout.header is not None)
    found = choose(columns, dict.fromkeys(roles) | choices)
    return {role: layout.rows[0][found[role]] for role in roles if role in found}


@pytest.mark.parametrize(
    "text",
    [
        "user,item,rating\nu1,07,3.5\nu2,8,4\n",
        "u1,07,3.5",
        "u1  ,07  ,3.5   \nu2  ,8   ,4     \n",
        "u1::07::3.5\nu2::8::4\n",
        "u1   07 3.5\n u2   8  4\n",
        "u1;07;3,5\nu2;8;4,5\n",
        "u1 07 3,5\nu2 8 4,5\n",
        "u1,07,3.5\nA B\0,8,4\n",
        "user item rating\nu1 07 3,5\nu2 8 4,5\n",
        "Weight\tArtist ID\tUSER_ID\r\n3.5\t07\tu1\r\n",
        '"","userId","movieId","rating"\r"0","u1","07","3.5"\r',
        "Ratings, as of May\n\nuser;item;rating\n;;\nu1;07;3,5\nu2;8;4,5\nu3;8;1,5\n",
        "User,bob,\nRows,2,\nuser,item,rating\nu1,07,3.5\nu2,8,4\n",
        "# an export\nu1,07,3.5\nu2,8,4\n",
        'user,item,rating,review\nu1,07,3.5,"good,\nbut ""long"""\nu2,8,4,fine\n',
        "user_name,user_id,item,score,rating\nAnn,u1,07,99,3.5\n",
    ],
)
def test_ordinary_files(text):
    row = first_row(text)
    assert (row["user"], row["item"], row["rating"].replace(",", ".")) == ("u1", "07", "3.5")


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("1,2\n3,4\n", "user item"),
        ("1,2,1700000000\n", "user item timestamp"),
        ("1,2,5,2024-01-31 10:00\n", "user item rating timestamp"),
        ("user,item,event,session_id\n1,2,click,9\n", "user item"),
    ],
)
def test_event_logs_have_no_rating(text, roles):
    assert list(first_row(text)) == roles.split()


@pytest.mark.parametrize(
    ("text", "cause", "choices"),
    [
        ("user,item,note\n1,2,5\n", "'note' might be the rating", {"rating": "note"}),
        ("user,item,plays,clicks\n1,2,5,9\n", "'plays' or 'clicks'", {"rating": "PLAYS"}),
        ("1,2,9,5\n", "'3' or '4' might be the rating", {"rating": 4}),
        ("kunde,item,rating\n1,2,5\n", "`userCol`", {"user": "kunde"}),
        ("a,b,c\n1,2,5\n", "`userCol`", {"user": "a", "item": "2", "rating": 3}),
    ],
)
def test_doubt_is_refused_until_settled(text, cause, choices):
    with pytest.raises(InputError, match=cause):
        first_row(text)
    assert first_row(text, **choices) == {"user": "1", "item": "2", "rating": "5"}


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"user": "who"}, "no column 'who'"),
        ({"user": 9}, "no column 9"),
        ({"user": 1, "item": 1}, "two"),
    ],
)
def test_impossible_choices(choices, cause):
    with pytest.raises(InputError, match=cause):
        first_row("user,item\n1,2\n", **choices)


def test_overrides_of_the_layout():
    layout = guess_layout("9~9\n\nuser~item\n1~2\n", separator="~", header=False, skipRows=2)
    assert (layout.skipped, layout.rows) == (["9~9"], [["user", "item"], ["1", "2"]])


@pytest.mark.parametrize(
    ("text", "kind", "row"),
    [
        ('id\tname\n1\t"Odd" Al 5\'9"\n2\tB\n', TITLES, {"item": "1", "title": '"Odd" Al 5\'9"'}),
        ("01::A, The::X|Y\n02::B b::X|Z\n", TITLES, {"item": "01", "title": "A, The"}),
        ("id,artist,title\n1,A,T\n", TITLES, {"item": "1", "title": "T"}),
        ("A12\n1\n2\n", IDS, {"item": "A12"}),
        ("07\n8\n", IDS, {"item": "07"}),
        ("item\nRed Hat\nBlue Cap\n", IDS, {"item": "Red Hat"}),
        ("movieId,title\n1,A\n", IDS, {"item": "1"}),
        ("u1 i1\nu2 i2\n", IDS, {"user": "u1", "item": "i1"}),
    ],
)
def test_lists(text, kind, row):
    assert first_row(text, kind) == row


@pytest.mark.parametrize("text", ["kunde,item\n1,2\n", "kunde,item,rating\n1,2,3\n"])
def test_pairs_are_not_taken_for_a_plain_list(text):
    with pytest.raises(InputError, match="might be the user"):
        first_row(text, IDS)


@pytest.mark.parametrize(
    ("values", "mark"),
    [("3.5 4", "."), ("3,5 4", ","), ("3.125 4", "."), ("1,234.5 2,000", "."), ("1.234,5 7", ",")],
)
def test_decimal_mark(values, mark):
    assert guess_decimal(values.split())[0] == mark


@pytest.mark.parametrize("values", ["1,234 5", "1.234 640"])
def test_thousands_or_fraction(values):
    with pytest.raises(InputError, match="`decimal`"):
        guess_decimal(values.split())


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-8", "José 虎赌哩摧"),
        ("utf-8-sig", "José"),
        ("utf-16", "José"),
        ("utf-16-be", "José"),
        ("cp1252", "Françoise Müller"),
        ("cp1251", "Мария Иванова"),
        ("cp932", "千と千尋の神隠しを見た田中さん"),
    ],
)
def test_a_cut_sample_decodes_to_whole_lines(encoding, name):
    line = f"{name},17,4.5"
    head = (f"{line}\n" * 20_000).encode(encoding)[:SAMPLE_BYTES]
    assert set(Source(None, head, True).decode(None)[0].splitlines()) == {line}


ids = st.from_regex(r'[0-9]{1,6}|[ui][0-9é,;|" ]{0,4}[0-9]', fullmatch=True)


@settings(max_examples=150)
@given(
    rows=st.lists(st.tuples(ids, ids, st.sampled_from(["1", "2.5", "-3.25"])), min_size=3),
    separator=st.sampled_from(",\t;|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    header=st.booleans(),
)
def test_reads_back_what_a_csv_writer_wrote(rows, separator, quoting, line_end, header):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([("user", "item", "rating")] * header + rows)
    layout = guess_layout(text.getvalue())
    assert (layout.header is not None, list(map(tuple, layout.rows))) == (header, rows)
