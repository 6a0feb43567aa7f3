"""The Python examples of each page run, in order, from the project's root."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, spark, tmp_path, monkeypatch):
    (tmp_path / "dataset").symlink_to(ROOT / "dataset")
    monkeypatch.chdir(tmp_path)
    names = {"spark": spark}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.S):
        # Spark resolves relative paths in the JVM, which does not follow chdir.
        exec(re.sub(r'"(dataset|out)/', rf'"{tmp_path}/\1/', block), names)
    assert set(names) > {"spark", "__builtins__"}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
