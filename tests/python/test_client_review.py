"""Decisions, the cleaned set, differences and selections from Python, against what hackctl gives."""

import csv
import getpass
import os
import shutil
import subprocess
from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
import pytest
from daemon import Daemon
from PIL import Image

import hack
from hack import _reviewing

pytestmark = pytest.mark.filterwarnings("ignore:skipped 1 of:hack.HackWarning")
MISFILED, COPY = "trouser/misfiled.png", "sneaker/copy.png"
ODD = os.fsdecode(b'sneaker/caf\xe9, "a";b.png')


@pytest.fixture(scope="module")
def folder(photos, tmp_path_factory):
    root = shutil.copytree(photos, tmp_path_factory.mktemp("review") / "photos")
    (root / "sneaker/9.png").rename(root / ODD)
    return root


@pytest.fixture(scope="module")
def trained(client, folder):
    return client.rank(folder, epochs=4, progress=False)


@pytest.fixture
def model(trained):
    yield trained
    trained.decide(trained.decisions(), "undecided")


def decided(model):
    return {each.path: (each.decision, each.class_name) for each in model.decisions()}


def links(folder):
    return {path.relative_to(folder): path.readlink() for path in folder.rglob("*") if path.is_symlink()}


def manifest(file):
    with file.open(errors="surrogateescape", newline="") as lines:
        return list(csv.reader(lines))


def test_one_image_or_many_are_decided_and_taken_back(model):
    assert model.decide(ODD, "drop") == 1
    assert model.decide(model.ranking(finding="mislabelled"), "relabel") == 1
    assert model.decide(["trouser/1.png", "trouser/2.png"], "relabel", "shorts") == 2
    frame = model.ranking().to_pandas()
    model.decide(frame[frame["path"] == "trouser/3.png"], "keep")
    model.decide("trouser/2.png", "undecided")
    assert decided(model) == {
        ODD: ("drop", None),
        MISFILED: ("relabel", "sneaker"),
        "trouser/1.png": ("relabel", "shorts"),
        "trouser/3.png": ("keep", None),
    }
    assert {each.author for each in model.decisions()} == {getpass.getuser()}
    progress = model.review_progress()
    assert (progress.kept_count, progress.dropped_count, progress.relabelled_count) == (1, 1, 2)
    assert (progress.undecided_counts["mislabelled"], progress.undecided_counts["copy"]) == (0, 1)


def test_decisions_go_round_through_a_list_a_frame_and_hackctls_file(model, server, project, tmp_path):
    model.decide(ODD, "drop")
    model.decide(MISFILED, "relabel", "=sum")
    listed, expected = model.decisions(), decided(model)
    file = tmp_path / "decisions.csv"
    command = ["hackctl", "--server", server, "--project", project, "decisions", "photos@1", "--format", "csv"]
    file.write_bytes(subprocess.check_output(command))
    assert list(listed.to_pandas().columns) == manifest(file)[0]
    for form in (listed, listed.to_pandas(), file):
        model.decide(listed, "undecided")
        assert not model.decisions()
        assert (model.decide(form), decided(model)) == (2, expected)


def test_a_spreadsheets_file_is_read(model, tmp_path):
    file = tmp_path / "saved.csv"
    file.write_text("\ufeffPath;Decision;Class\r\ntrouser/1.png;Keep;trouser\r\ntrouser/2.png;;\r\n\r\n")
    model.decide("trouser/2.png", "drop")
    model.decide(file)
    assert decided(model) == {"trouser/1.png": ("keep", None)}


def test_a_slip_records_nothing(model, tmp_path, monkeypatch):
    file = tmp_path / "slip.csv"
    file.write_text("path,decision\ntrouser/1.png,keep\ntrouser/2.png,bin\n")
    with pytest.raises(hack.InvalidInput, match=r"slip.csv', line 3: .* not 'bin'"):
        model.decide(file)
    with pytest.raises(hack.InvalidInput, match="no column 'decision'"):
        model.decide(pd.DataFrame({"path": [MISFILED]}))
    with pytest.raises(hack.InvalidInput, match="say what is decided"):
        model.decide(MISFILED)
    with pytest.raises(TypeError, match="say what is decided"):
        model.decide(model.ranking(worst=2))
    with pytest.raises(hack.InvalidInput, match="give its new class"):
        model.decide([MISFILED], "relabel")
    with pytest.raises(hack.NotFound, match=r"absent\.csv"):
        model.decide(tmp_path / "absent.csv")
    monkeypatch.setattr(_reviewing, "DECISIONS_AT_ONCE", 2)
    with pytest.raises(hack.HackError, match=r"absent\.png"):
        model.decide(["trouser/1.png", "trouser/2.png", "absent.png"], "drop")
    assert not model.decisions()
    assert model.decide(["trouser/1.png", "trouser/2.png", "trouser/3.png"], "drop") == 3


def test_the_cleaned_set_is_hackctls(client, model, hackctl, folder, tmp_path):
    model.decide("trouser/1.png", "drop")
    model.decide("trouser/2.png", "relabel", "sneaker")  # which has a 2.png already
    model.decide("trouser/3.png", "relabel", "+1 size")
    cleaned = model.apply(
        tmp_path / "ours.csv", link_into=tmp_path / "ours", source=folder, accept=["mislabelled", "copy"]
    )
    assert {(image.path, image.accepted) for image in cleaned.dropped} == {("trouser/1.png", None), (COPY, "copy")}
    moved = {image.path: image.label for image in cleaned if image.label != image.old_label}
    assert (len(cleaned), moved) == (240, {MISFILED: "sneaker", "trouser/2.png": "sneaker", "trouser/3.png": "+1 size"})
    assert len(model.apply()) == 241

    command = ["apply", "photos@1", "--accept", "mislabelled,copy", "--source", folder]
    hackctl(*command, "--out", tmp_path / "theirs.csv")
    hackctl(*command, "--link-into", tmp_path / "theirs")
    assert manifest(tmp_path / "ours.csv") == manifest(tmp_path / "theirs.csv")
    assert links(tmp_path / "ours") == links(tmp_path / "theirs")
    assert len(links(tmp_path / "ours")) == 240
    for source, options in [(tmp_path / "ours.csv", {}), (cleaned.to_pandas(), {"image_folder": folder})]:
        stored = client.submit(source, name="cleaned", progress=False, **options)
        assert (stored.image_count, stored.class_count, stored.skipped_count) == (240, 3, 0)


def test_links_are_made_only_where_they_do_no_harm(model, folder, tmp_path):
    with pytest.raises(hack.InvalidInput, match="inside the source"):
        model.apply(link_into=folder / "links", source=folder)
    with pytest.raises(hack.InvalidInput, match="not an empty folder"):
        model.apply(link_into=folder.parent, source=folder)
    with pytest.raises(hack.NotFound, match="no links were made"):
        model.apply(tmp_path / "out.csv", link_into=tmp_path / "links", source=folder / "trouser")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "text"), [("notes.csv", "a,b\n"), ("labels.csv", "path,label\nx,y\n")])
def test_a_file_is_replaced_only_when_told(model, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(hack.InvalidInput, match="give another name"):
        model.apply(tmp_path / name)
    assert (tmp_path / name).read_text() == text
    model.apply(tmp_path / "out.csv")
    model.apply(tmp_path / "out.csv", accept="copy", overwrite=True)
    assert len(manifest(tmp_path / "out.csv")) == 1 + 241


def test_spaces_round_a_cell_count_only_within_quotes(model, tmp_path):
    (tmp_path / "d.csv").write_text(
        'path, decision, class\ntrouser/1.png , relabel, sneaker \ntrouser/2.png,relabel," a ,"\n'
    )
    model.decide(tmp_path / "d.csv")
    assert [made.class_name for made in model.decisions()] == ["sneaker", " a ,"]


def test_a_row_stands_for_one_image_even_if_its_path_is_in_two_classes(client, photos, tmp_path):
    rows = [f"{photos}/trouser/{index}.png,{'ab'[index % 2]}\n" for index in range(20)]
    (tmp_path / "twice.csv").write_text("".join(["path,label\n", *rows, rows[0].replace(",a", ",b")]))
    model = client.rank(tmp_path / "twice.csv", epochs=1, progress=False)
    (copy,) = model.ranking(finding="copy")
    assert model.decide(copy, "drop") == model.decide(model.decisions()) == 1
    assert model.decide(model.decisions().to_pandas()) == 1
    assert [made.old_class for made in model.decisions()] == [copy.class_name]


def test_training_again_honours_decisions_and_diff_says_how(client, model, hackctl):
    model.decide("trouser/1.png", "drop")
    model.decide(MISFILED, "relabel", "sneaker")
    again = client.train(model.dataset, use_decisions=True, epochs=4, progress=False)
    changes = {change.path: change for change in model.diff(again)}
    assert (changes["trouser/1.png"].changes, changes["trouser/1.png"].after) == ("removed", None)
    assert (changes[MISFILED].before.class_name, changes[MISFILED].after.class_name) == ("trouser", "sneaker")
    printed = pd.DataFrame(hackctl("diff", model.name, again.name, "--format", "csv"), dtype=object)
    frame = model.diff(again.name).to_pandas()
    assert list(frame.columns) == list(printed.columns)
    for name in ("old_outlier", "new_outlier"):
        frame[name] = frame[name].map({True: "true", False: "false"})
    for name, column in frame.items():
        assert list(printed[name]) == [
            "" if pd.isna(cell) else f"{cell:.6f}" if "norm" in name else cell for cell in column
        ]


def test_a_count_is_selected_as_hackctl_does_it(model, hackctl):
    chosen = [row.path for row in model.select(count=7, seed=3)]
    assert len(chosen) == 7
    assert chosen == [
        row["path"] for row in hackctl("select", "photos@1", "--count", 7, "--seed", 3, "--format", "csv")
    ]
    for arguments in ({}, {"fraction": 0.5, "count": 7}, {"count": 0}):
        with pytest.raises(hack.InvalidInput, match="count"):
            model.select(**arguments)


def test_new_images_are_selected_from_any_source(model, hackctl, fashion, folder, tmp_path):
    pool = np.concatenate([fashion[1][120:135], fashion[7][121:136]])
    for index, pixels in enumerate(pool):
        Image.fromarray(pixels).save(tmp_path / f"{index:02}.png")
    chosen = [row.path for row in model.select_from(tmp_path, 5)]
    assert chosen == [
        row["path"] for row in hackctl("select", "photos@1", "--count", 5, "--from", tmp_path, "--format", "csv")
    ]
    assert [f"{int(row.path):02}.png" for row in model.select_from(pool, 5)] == chosen
    with pytest.warns(hack.HackWarning, match=r"skipped 1 of the inputs, such as '0'"):
        assert [row.path for row in model.select_from([b"junk", folder / "trouser/1.png", pool[0]], 3)] == ["2"]
    with pytest.raises(hack.InvalidInput, match="nothing could be used"):
        model.select_from([b"junk"], 1)


def test_a_source_that_breaks_off_selects_nothing(model, fashion):
    def images():
        yield from fashion[8][:3]
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        model.select_from(images(), 1)
    with pytest.raises(hack.InvalidInput, match=r"10,?000"):  # the daemon ends the call, and the source never would
        model.select_from(iter(lambda: np.zeros((28, 28), np.uint8).tobytes(), None), 10_001)


def test_the_apps_address_names_the_project_the_model_and_the_author(tmp_path):
    with Daemon(tmp_path, "--http-listen", "127.0.0.1:0") as daemon, daemon.client(project="a&b") as client:
        model = client.rank(np.eye(12), name="x y#z", epochs=1, progress=False)
        url = urlsplit(model.app_url())
        fields = parse_qs(url.fragment)
        assert (fields["project"], fields["model"], fields["author"]) == (["a&b"], ["x y#z@1"], [getpass.getuser()])
        assert "model=" not in client.app_url()
        assert url.hostname == "127.0.0.1"
        with build_opener(ProxyHandler({})).open(url.geturl()) as page:
            assert page.headers.get_content_type() == "text/html"
        assert client.projects() == ["a&b"]
