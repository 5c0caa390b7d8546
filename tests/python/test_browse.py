"""BrowseImages and GetReviewProgress, against sorting and filtering the whole ranking."""

import itertools
import random
import runpy
from pathlib import Path

import pytest
from daemon import Daemon
from reviewing import DROP, KEEP, NONE, Project, clusters, said

inflate = runpy.run_path(str(Path(__file__).parents[1] / "bench/inflate.py"))["inflate"]

IMAGES = 45_000  # which takes several steps to read, and gives classes too large to be read whole
LISTS = ["", "any", "outlier", "mislabelled", "copy", "rare-group", "off-topic", "tiny"]
FILTERS = [
    {},
    {"class_name": "dog"},
    {"search": "T/00012"},
    {"decision": "undecided"},
    {"decision": "decided"},
    {"decision": "relabel", "class_name": "cat"},
    {"min_norm": 2.0, "decision": "undecided"},
    {"min_norm": 4.5},
    {"max_label_quality": 0.1},
    {"max_label_quality": 0.52, "min_norm": 1.0},
    {"group": 3},
]


class Reviewed:
    def __init__(self, project, folder):
        small = project.export(project.train(clusters()), folder / "small.hack")
        inflate(small, folder / "large.hack", IMAGES)
        assert (
            project.daemon.hackctl("--project", project.name, "model", "import", folder / "large.hack").returncode == 0
        )
        self.project, self.rows, draw = project, project.ranking("pets"), random.Random(0)
        chosen = [row for row in self.rows if draw.random() < (0.4 if row.findings else 0.01)]
        self.words = {row.id: draw.choice([KEEP, DROP, ">fox", NONE]) for row in chosen}
        project.decide("pets", dict.fromkeys(self.words, DROP))
        project.decide("pets", self.words)

    def is_in(self, row, name, query):
        if name == "outlier":
            return "min_norm" in query or row.outlier
        if name == "mislabelled" and "max_label_quality" in query:
            return True
        return not name or (row.findings and name in ["any", *row.findings.split()])

    def passes(self, row, query):
        word = self.words.get(row.id, NONE)
        states = ["", "decided", "relabel" if word[0] == ">" else word] if word else ["", "undecided"]
        return (
            query.get("class_name", row.class_name) == row.class_name
            and query.get("search", "").lower() in row.id.lower()
            and query.get("decision", "") in states
            and row.norm > query.get("min_norm", -1)
            and row.label_quality <= query.get("max_label_quality", 1)
            and query.get("group", row.group) == row.group
        )

    def expected(self, name, query):
        rows = [row for row in self.rows if self.is_in(row, name, query) and self.passes(row, query)]
        rows.sort(key=lambda row: row.norm, reverse=not query.get("typical_first"))
        if name in ("mislabelled", "rare-group"):
            rows.sort(key=lambda row: row.label_quality if name == "mislabelled" else row.group)
        return [row.id for row in rows]

    def page(self, **fields):
        return self.project.daemon.call("BrowseImages", parent=self.project.model("pets"), **fields)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("browse")) as running:
        yield running


@pytest.fixture(scope="module")
def reviewed(daemon, tmp_path_factory):
    return Reviewed(Project(daemon), tmp_path_factory.mktemp("large"))


@pytest.mark.parametrize(("name", "order"), [*((name, {}) for name in LISTS), ("", {"typical_first": True})])
def test_pages_and_totals_are_those_of_the_sorted_ranking(reviewed, name, order):
    for query in FILTERS:
        expected = reviewed.expected(name, query | order)
        for with_total in (False, True):
            fields = {"list": name, "page_size": 70, "with_total": with_total} | query | order
            pages = [reviewed.page(**fields)]
            assert bool(pages[0].next_page_token) == (len(expected) > 70), fields
            if pages[0].next_page_token:
                pages.append(reviewed.page(**fields, page_token=pages[0].next_page_token))
            images = [image for page in pages for image in page.images]
            assert [each.image.id for each in images] == expected[:140], fields
            assert [said(each.decision) for each in images] == [
                reviewed.words.get(path, NONE) for path in expected[:140]
            ]
            totals = {page.total_size if page.HasField("total_size") else None for page in pages}
            assert totals == {len(expected) if with_total else None}, fields


def test_a_list_is_read_to_its_end_while_its_images_are_decided(reviewed):
    expected, found, token = reviewed.expected("blurry", {"decision": "undecided"}), [], ""
    for page_number in itertools.count():
        page = reviewed.page(list="blurry", decision="undecided", page_size=25, page_token=token)
        found += [each.image.id for each in page.images]
        reviewed.project.decide("pets", {each.key: DROP for each in page.images})
        if not (token := page.next_page_token):
            assert page_number > 2
            break
    reviewed.words |= dict.fromkeys(found, DROP)
    assert found == expected
    assert reviewed.project.paths("pets", list="blurry", decision="undecided") == []


def test_progress_counts_each_list_that_has_images(reviewed):
    names = ["outlier", "any", "off-topic", "mislabelled", "copy", "blurry", "dark", "blank", "rare-group"]
    assert list(reviewed.project.lists("pets").items()) == [
        (name, (len(reviewed.expected(name, {})), len(reviewed.expected(name, {"decision": "decided"}))))
        for name in names
    ]
    progress, words = reviewed.project.progress("pets"), list(reviewed.words.values())
    counts = [progress.kept_count, progress.dropped_count, progress.relabelled_count]
    assert counts == [words.count(word) for word in (KEEP, DROP, ">fox")]


def test_a_moved_threshold_makes_its_images_outliers(reviewed):
    assert all(each.image.outlier for each in reviewed.page(list="outlier", min_norm=2, page_size=2000).images)
    assert not all(each.image.outlier for each in reviewed.page(min_norm=2, page_size=2000).images)


def test_equal_norms_are_paged_without_loss_and_kinds_are_filtered(daemon):
    project, pets = Project(daemon), clusters()
    model = project.train(pets | {f"cat/twin-{index}": pets["cat/0"] for index in range(9)}, unlabelled=True)
    rows = project.ranking(model)
    for order in (False, True):
        assert sorted(project.paths(model, page_size=4, typical_first=order)) == sorted(row.id for row in rows)
    assert len(set(project.paths(model, list="copy", page_size=2))) == 9
    assert set(project.paths(model, kind=1, page_size=7)) == {row.id for row in rows if row.kind == 1}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"list": "doubted"}, "rare-group any outlier"),
        ({"class_name": "fox"}, "no class 'fox'"),
        ({"decision": "maybe"}, "no decision 'maybe'"),
        ({"min_norm": float("nan")}, "from 0 up"),
        ({"max_label_quality": 2}, "from 0 to 1"),
        ({"group": 0}, "from 1"),
        ({"kind": 1}, "--unlabelled"),
        ({"list": "any", "typical_first": True}, "every image"),
        ({"page_token": "x"}, "page token"),
    ],
)
def test_a_bad_request_says_what_is_wrong(daemon, reviewed, fields, words):
    status, message = daemon.refusal("BrowseImages", parent=reviewed.project.model("pets"), **fields)
    assert status in ("INVALID_ARGUMENT", "NOT_FOUND")
    assert words in message
