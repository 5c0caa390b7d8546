"""Tables of paths and labels, as Kaggle, Roboflow, Hugging Face and pandas write them."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from publishing import write_folder
from reading import Project, Reading, call, error_of, picture, pictures, read, refusal, wardrobe

LABELS = {"000bec18": "dog", "001513df": "cat", "0021f9ce": "dog"}
COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))


def write_table(path, *rows):
    path.write_text("".join(f"{row}\n" for row in rows))
    return path


def labelled(folder, *labels):
    """A table with an image for each label."""
    write_folder(folder, pictures(*(f"{index}.png" for index in range(len(labels)))))
    return write_table(folder / "t.csv", "path,label", *(f"{index}.png,{label}" for index, label in enumerate(labels)))


def kaggle(folder, images="train", header="id,label", suffix=""):
    """Returns the table, and the class of each training image by its content."""
    files = {f"{images}/{name}.jpg": label for name, label in LABELS.items()}
    write_folder(folder, pictures(*files, "test/00a3edd2.jpg", "test/00a6892e.jpg"))
    write_table(folder / "sample_submission.csv", header, "00a3edd2,cat", "00a6892e,cat")
    table = write_table(folder / "train.csv", header, *(f"{name}{suffix},{label}" for name, label in LABELS.items()))
    return table, {picture(path): label for path, label in files.items()}


@pytest.mark.parametrize(
    ("images", "header", "suffix", "flags"),
    [
        ("train", "id,label", "", ()),
        ("images", "id,label", "", ()),
        (".", "id,label", "", ()),
        ("train/train", "id,label", "", ()),
        ("train_images", "image_id,label", ".jpg", ()),
        ("train", "id,breed", "", ("--label-column", "breed")),
        ("train_images", "id_code,diagnosis", "", ("--path-column", "id_code", "--label-column", "diagnosis")),
    ],
)
def test_ids_find_their_files_beside_the_table(tmp_path, images, header, suffix, flags):
    table, expected = kaggle(tmp_path, images, header, suffix)
    found = read(table, *flags)
    assert (found.classes_by_content, found.refused) == (expected, {})
    assert [name in path for name, path in zip(LABELS, found.classes, strict=True)] == [True] * 3


def test_a_flag_names_the_folder_of_the_images(tmp_path):
    table, expected = kaggle(tmp_path / "download")
    (tmp_path / "elsewhere").mkdir()
    folder = (tmp_path / "download/train").rename(tmp_path / "elsewhere/photos")
    assert read(table, "--images", folder).classes_by_content == expected
    assert "nowhere" in refusal(table, "--images", tmp_path / "nowhere")


def test_a_table_whose_images_are_all_missing_names_the_flag(server, tmp_path):
    done = Project(server).call("dataset", "submit", write_table(tmp_path / "t.csv", "id,label", "a,cat", "b,dog"))
    assert error_of(done)
    assert "--images" in done.stderr


def test_ids_that_fit_in_two_folders_are_not_guessed(tmp_path):
    write_folder(tmp_path, pictures("left/1.png", "left/2.png", "right/1.png", "right/2.png"))
    table = write_table(tmp_path / "labels.csv", "id,label", "1,frog", "2,truck")
    done = call("read", table)
    assert "--images" in (error_of(done) if done.returncode else done.stderr + str(Reading(done).refused))
    assert done.returncode or not Reading(done).usable
    expected = {picture("right/1.png"): "frog", picture("right/2.png"): "truck"}
    assert read(table, "--images", tmp_path / "right").classes_by_content == expected


def test_the_training_table_never_gets_the_test_images(tmp_path):
    """Kaggle's CIFAR-10 numbers both from 1."""
    write_folder(tmp_path, pictures("train/1.png", "train/2.png", "test/1.png", "test/2.png", "test/3.png"))
    done = call("read", write_table(tmp_path / "trainLabels.csv", "id,label", "1,frog", "2,truck"))
    if done.returncode == 0 and Reading(done).usable:
        assert Reading(done).classes_by_content == {picture("train/1.png"): "frog", picture("train/2.png"): "truck"}
    else:
        assert "--images" in done.stderr + ("" if done.returncode else str(Reading(done).refused))


def test_an_id_takes_only_the_one_file_that_fits(tmp_path):
    names = "1.png", "10.png", "v1.2.JPG", "twin.png", "twin.jpg"
    write_folder(tmp_path, pictures(*(f"train/{name}" for name in names)))
    found = read(write_table(tmp_path / "train.csv", "id,label", "1,a", "10,b", "v1.2,c", "twin,d", "gone,e"))
    expected = {picture(f"train/{name}"): label for name, label in zip(names[:3], "abc", strict=True)}
    assert found.classes_by_content == expected
    twin, gone = found.refused.values()
    assert "no such file" in gone.lower()
    assert "no such file" not in twin.lower()


def test_the_folder_of_a_kaggle_download_uses_its_table_or_names_it(tmp_path):
    table, expected = kaggle(tmp_path / "set")
    found = read(table.parent)
    assert found.classes_by_content == expected or "train.csv" in found.said


def test_plain_does_not_look_for_files(tmp_path):
    table, _ = kaggle(tmp_path, header="path,label")
    found = read(table, "--layout", "plain")
    assert (found.usable, list(found.refused)) == ([], list(LABELS))


def test_hugging_faces_metadata_is_a_table_too(tmp_path):
    write_folder(tmp_path, pictures("a.png", "b.png"))
    table = write_table(tmp_path / "metadata.csv", "file_name,label", "a.png,cat", "b.png,dog")
    assert read(table).classes == {"a.png": "cat", "b.png": "dog"}


def test_a_column_of_paths_wins_over_one_of_ids(tmp_path):
    write_folder(tmp_path, pictures("1.png", "2.png"))
    table = write_table(tmp_path / "t.csv", "id,path,label", "1,2.png,cat", "2,1.png,dog")
    assert read(table).classes_by_content == {picture("2.png"): "cat", picture("1.png"): "dog"}


@pytest.mark.parametrize(
    "rows",
    [
        ["filename, cat, dog, sea lion", "a.jpg, 0, 1, 0", "b.jpg, 1, 0, 0", "c.jpg, 0, 0, 1"],
        ["image,cat,dog,sea lion", "a,0.0,1.0,0.0", "b,1.0,0.0,0.0", "c,0.0,0.0,1.0"],
    ],
    ids=["Roboflow", "ISIC"],
)
def test_a_column_for_each_class(tmp_path, rows):
    write_folder(tmp_path, pictures("a.jpg", "b.jpg", "c.jpg"))
    found = read(write_table(tmp_path / "_classes.csv", *rows))
    assert found.classes_by_content == {picture("a.jpg"): "dog", picture("b.jpg"): "cat", picture("c.jpg"): "sea lion"}
    assert "warning" not in found.said


def test_a_row_with_no_class_or_with_two_is_skipped(server, tmp_path):
    write_folder(tmp_path, pictures("a.jpg", "b.jpg", "both.jpg", "none.jpg"))
    rows = "filename, cat, dog", "a.jpg, 0, 1", "b.jpg, 1, 0", "both.jpg, 1, 1", "none.jpg, 0, 0"
    table = write_table(tmp_path / "_classes.csv", *rows)
    submitted = Project(server).submit(table)
    assert submitted.classes == {"cat": 1, "dog": 1}
    assert set(submitted.skipped) == {"both.jpg", "none.jpg"}
    assert "no label" in submitted.skipped["none.jpg"]
    assert "no label" not in submitted.skipped["both.jpg"]
    assert list(Project(server).submit(table, "--layout", "plain").classes.values()) == [4]


def test_other_columns_of_numbers_are_not_classes(tmp_path):
    write_folder(tmp_path, pictures("a.jpg", "b.jpg"))
    found = read(write_table(tmp_path / "t.csv", "path,width,height", "a.jpg,640,480", "b.jpg,1,0"))
    assert found.classes == {"a.jpg": "t", "b.jpg": "t"}
    table = write_table(tmp_path / "t.csv", "path,label,blurry,checked", "a.jpg,cat,1,0", "b.jpg,dog,0,1")
    assert read(table).classes == {"a.jpg": "cat", "b.jpg": "dog"}


def test_nan_and_na_are_unlabelled_as_a_blank_is(server, tmp_path):
    table = labelled(tmp_path, "nan", "NaN", "NA", "", "nanny", "nanny", "DNA")
    submitted = Project(server).submit(table)
    assert submitted.classes == {"nanny": 2, "DNA": 1}
    assert set(submitted.skipped) == {"0.png", "1.png", "2.png", "3.png"}
    assert all("no label" in reason for reason in submitted.skipped.values())
    assert {"nan", "NA"} <= set(Project(server).submit(table, "--layout", "plain").classes)


def test_whole_numbers_are_one_class_however_they_are_written(server, tmp_path):
    table = labelled(tmp_path, "1", "1.0", "1.0", "10", "10.0", "1.5", "2.1", "2.10")
    assert Project(server).submit(table).classes == {"1": 3, "10": 2, "1.5": 1, "2.1": 1, "2.10": 1}
    assert len(Project(server).submit(table, "--layout", "plain").classes) == 7


def test_a_frame_with_a_missing_label(server, tmp_path):
    write_folder(tmp_path, pictures("a.png", "b.png", "c.png"))
    pd.DataFrame({"path": ["a.png", "b.png", "c.png"], "label": [0, 1, np.nan]}).to_csv(tmp_path / "t.csv", na_rep="NA")
    submitted = Project(server).submit(tmp_path / "t.csv")
    assert {float(name): count for name, count in submitted.classes.items()} == {0: 1, 1: 1}
    assert list(submitted.skipped) == ["c.png"]


def test_labels_that_differ_in_unicode_form_are_one_class(server, tmp_path):
    table = labelled(tmp_path / "table", COMPOSED, DECOMPOSED, DECOMPOSED, "tea")
    folder = write_folder(tmp_path / "folder", pictures(f"{COMPOSED}/0.png", f"{DECOMPOSED}/0.png", "tea/0.png"))
    assert Project(server).submit(table).classes == {COMPOSED: 3, "tea": 1}
    assert Project(server).submit(folder).classes == {COMPOSED: 2, "tea": 1}
    assert Project(server).submit(table, "--layout", "plain").classes == {COMPOSED: 1, DECOMPOSED: 2, "tea": 1}


def test_a_path_under_two_spellings_of_one_class_is_one_image(server, tmp_path):
    write_folder(tmp_path, pictures("a.png", "b.png"))
    table = write_table(tmp_path / "t.csv", "path,label", "a.png,1", "a.png,1.0", "b.png,1.0")
    assert Project(server).submit(table).classes == {"1": 2}


@pytest.mark.parametrize(
    "pair", [("Heron", "heron"), ("ÉTÉ", "été"), ("\uff21\uff11", "A1"), ("heron", "heron."), ("ｶﾒ", "カメ")]
)
def test_labels_that_nearly_agree_are_warned_of(server, tmp_path, pair):
    submitted = Project(server).submit(labelled(tmp_path, *pair, "gull"))
    assert set(submitted.classes) == {*pair, "gull"}
    (warning,) = re.findall("^warning: .*", submitted.said, re.MULTILINE)
    assert [f"'{name}'" in warning for name in (*pair, "gull")] == [True, True, False]


def test_labels_that_differ_are_not_warned_of(server, tmp_path):
    assert "warning" not in Project(server).submit(labelled(tmp_path, "cat", "cats", "1.5", "15", "rose", "rosé")).said


def test_scoring_matches_labels_as_an_upload_does(server, fashion, tmp_path):
    files, project = wardrobe(fashion, 20), Project(server)
    write_folder(tmp_path, files)
    rows = (f"{path},{COMPOSED if path.startswith('sneaker') else 1}" for path in files)
    project.rank(write_table(tmp_path / "train.csv", "path,label", *rows))
    # The first two are filed under the other class, so the class that fits best would not do.
    given = {"sneaker/sneaker0.png": "1.0", "trouser/trouser0.png": DECOMPOSED, "trouser/trouser1.png": "nan"}
    scored, said = project.score(write_table(tmp_path / "new.csv", "path,label", *map(",".join, given.items())))
    assert [scored[path]["class"] for path in given] == ["1", COMPOSED, "1"]
    assert "has no class" not in said


def test_a_quoted_path_keeps_the_spaces_at_its_edges(tmp_path):
    files = pictures(" a.png", "a.png", "b.png ", "c.png")
    write_folder(tmp_path, files)
    table = write_table(tmp_path / "t.csv", "path,label", '" a.png",x', "a.png,x", '"b.png ",x', " c.png , x")
    found = read(table)
    assert (found.files, set(found.classes.values())) == (files, {"x"})


@pytest.mark.parametrize("rows", [["path,label"], ["id,label", "", ","], ["filename, cat, dog"]])
def test_a_table_with_no_rows_says_so(server, tmp_path, rows):
    assert "no rows" in Project(server).refusal(write_table(tmp_path / "t.csv", *rows))
