from collections import defaultdict
from dataclasses import replace
from html.parser import HTMLParser

import matplotlib
import pytest

from r4tings_recommender.evaluation.report import render

AWKWARD = r"<i>$\x$ & 한글</i>"


class Page(HTMLParser):
    """The texts of a page by their element, or by its class where it has one."""

    def __init__(self, html):
        super().__init__()
        self.texts, self.links, self.within = defaultdict(list), [], None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.within = dict(attrs).get("class", tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]

    def handle_data(self, data):
        if data.strip():
            self.texts[self.within].append(data)


@pytest.fixture(scope="module")
def page(tiny_card):
    tuning = [({"k": 2}, 0.9), ({"k": 4}, 0.8)]
    tuned = replace(tiny_card, name=AWKWARD, tuning=tuning, tuning_metric="rmse")
    rival = replace(tiny_card, name="Rival", rmse=0.5, mae=None, coverage=0.9, details=None)
    return Page(render([tuned, rival], title=AWKWARD, facts={AWKWARD: AWKWARD}))


def test_every_plot_is_in_the_page_itself(page):
    assert page.texts["h2"][2:] == [
        "Where the test items rank",
        "Quality by item popularity",
        "Quality against k: rmse",
        "Learning curves",
        "Singular values",
        f"Taste map: {AWKWARD}",
    ]
    assert page.links
    assert all(link.startswith("#") for link in page.links)
    assert matplotlib.rcParams["svg.fonttype"] == "path"


def test_best_figures_are_marked_and_ties_of_all_are_not(page):
    assert page.texts["best"] == ["0.500", "90.0%"]


def test_names_and_titles_stay_text(page):
    assert not {"i", "b"} & set(page.texts)
    for element in ("title", "h1", "dt", "dd", "th", "text"):
        assert AWKWARD in page.texts[element]
    assert {"기생충 <b>$5 & $6</b>", r"$\frac$"} <= set(page.texts["text"])


def test_cards_without_details_give_only_the_table(tiny_card):
    html = render([replace(tiny_card, details=None, settings={})], title="t", facts={})
    assert Page(html).texts["h2"] == ["Results"]
