import io
import os
import shutil
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import hack

QUICK = {"epochs": 4, "progress": False}


@pytest.fixture(scope="module")
def model(client, photos):
    with pytest.warns(hack.HackWarning, match="skipped 1 of the inputs"):
        return client.rank(photos, progress=False)


def norms(rows):
    return pytest.approx([row.norm for row in rows], abs=1e-4)


def test_a_folder_is_ranked(model):
    assert (model.name, model.classes, model.image_count) == ("photos@1", ["sneaker", "trouser"], 242)
    (wrong,) = model.ranking(finding="mislabelled")
    assert (wrong.path, wrong.outlier, wrong.suggested_class) == ("trouser/misfiled.png", True, "sneaker")
    assert wrong in model.ranking(class_name="trouser", worst=5)  # beside trousers of very unusual shapes
    assert [(row.path, row.duplicate_kind) for row in model.ranking() if row.duplicate_of] == [
        ("sneaker/copy.png", "exact")
    ]
    assert [file.path for file in model.skipped()] == ["sneaker/notes.png"]


def test_a_frame_is_what_hackctl_prints(model, hackctl):
    printed = pd.DataFrame(hackctl("ranking", "photos", "--format", "csv"))
    frame = model.ranking().to_pandas()
    assert list(frame.columns.drop("error")) == list(printed.columns)
    assert list(frame["path"]) == list(printed["path"])
    assert list(frame["norm"]) == pytest.approx(list(printed["norm"].astype(float)), abs=1e-5)
    assert list(frame[frame["outlier"]]["path"]) == list(printed[printed["outlier"] == "true"]["path"])


@pytest.mark.filterwarnings("ignore::hack.HackWarning")
def test_an_untidy_folder_is_read_as_hackctl_reads_it(client, hackctl, photos, tmp_path):
    train = tmp_path / "untidy/train"
    shutil.copytree(photos, train)
    shutil.copytree(photos / "trouser", tmp_path / "untidy/test/trouser")
    (train / "trouser/deep").mkdir()
    (train / "trouser/1.png").rename(train / "trouser/deep" / os.fsdecode(b"caf\xe9.png"))
    (train / "trouser/.DS_Store").write_text("litter")
    (train / "trouser/loop").symlink_to(train)
    (train / "trouser/dangling.png").symlink_to("nowhere")
    (train / "readme.txt").write_text("loose")
    ours = client.rank(train.parent, name="ours", **QUICK)
    hackctl("rank", train.parent, "--name", "theirs", "--epochs", 4, "--out", tmp_path / "out")
    theirs = client.model("theirs")
    assert ours.ranking() == theirs.ranking()
    assert sorted(ours.skipped(), key=str) == sorted(theirs.skipped(), key=str)
    assert all((train.parent / row.path).is_file() for row in ours.ranking())


def test_every_form_of_an_image_gets_its_norm(model, photos):
    path = photos / "trouser/5.png"
    picture = Image.open(path)
    pixels = np.asarray(picture)
    forms = [path, str(path), path.read_bytes(), picture, picture.convert("RGB"), pixels, pixels / 255, pixels[None]]
    ranked = [row for row in model.ranking() if row.path == "trouser/5.png"]
    assert [row.norm for row in model.score(forms)] == norms(ranked * len(forms))
    assert [model.score_one(form).norm for form in forms] == norms(ranked * len(forms))


def test_the_class_is_the_one_named_then_the_label_then_the_best(model, photos, fashion):
    def judged(*arguments, **options):
        return [(row.class_name, row.outlier) for row in model.score(*arguments, **options)]

    sneaker = fashion[7][3:4]
    assert judged(sneaker) == judged(sneaker, ["trouser"], best_class=True) == [("sneaker", False)]
    assert judged(sneaker, ["trouser"]) == judged(sneaker, ["sneaker"], class_name="trouser") == [("trouser", True)]
    assert judged(sneaker, ["trouser"], threshold=999) == [("trouser", False)]
    assert {row.class_name for row in model.score(photos / "trouser")} == {"trouser"}
    with pytest.warns(hack.HackWarning, match="no class 'hat'"):
        assert judged(sneaker, ["hat"]) == [("sneaker", False)]


def test_a_bad_image_fails_alone(model, photos):
    rows = model.score([b"hello", photos / "trouser/5.png", photos / "gone.png", np.full((28, 28), np.nan)])
    assert [row.norm is None for row in rows] == [True, False, True, True]
    assert "not an image" in rows[0].error
    assert rows[2].error == "there is no such file"
    assert "NaN" in rows[3].error


def test_arrays_rank_as_their_files_do(client, fashion, tmp_path):
    images, labels = np.concatenate([fashion[1][:40], fashion[7][:40]]), np.repeat([1, 7], 40)
    for index, (pixels, label) in enumerate(zip(images, labels, strict=True)):
        (tmp_path / str(label)).mkdir(exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / str(label) / f"{index}.png")
    from_files = client.rank(tmp_path, **QUICK).ranking()
    for stack in [images, images[:, None].astype(np.float32) / 255, list(map(Image.fromarray, images))]:
        rows = client.rank(stack, labels, name="arrays", **QUICK).ranking()
        assert [f"{row.class_name}/{row.path}.png" for row in rows] == [row.path for row in from_files]


def test_embeddings_are_ranked_and_scored(client):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(200, 16)) + np.repeat([0, 4], 100)[:, None]
    vectors[17] += 4
    model = client.rank(vectors, ["a"] * 100 + ["b"] * 100, name="vectors", progress=False)
    (worst,) = model.ranking(worst=1)
    assert (model.encoder, worst.path, worst.suggested_class) == ("mlp", "17", "b")
    assert [model.score_one(vectors[17], class_name="a").norm] == norms([worst])
    with pytest.raises(hack.InvalidInput, match="16"):
        model.score_one(np.zeros(5))


def test_select_and_report_are_hackctls(model, hackctl, tmp_path):
    chosen = hackctl("select", "photos", "--fraction", 0.1, "--seed", 3, "--format", "csv")
    assert [row.path for row in model.select(0.1, seed=3)] == [row["path"] for row in chosen]
    model.report(tmp_path / "ours.html")
    hackctl("report", "photos", "--out", tmp_path / "theirs.html")
    assert (tmp_path / "ours.html").read_bytes() == (tmp_path / "theirs.html").read_bytes()


def test_training_shows_a_bar_unless_told_not_to(client, fashion, capsys):
    client.rank(fashion[1][:30], name="quiet", **QUICK)
    assert capsys.readouterr().err == ""
    client.train("quiet", epochs=4)
    assert "trained: 100%" in capsys.readouterr().err


def test_a_job_can_be_found_again_and_cancelled(client, fashion):
    job = client.start(client.submit(fashion[1], name="slow", progress=False), epochs=100_000)
    client.job(job.id).cancel()
    with pytest.raises(hack.JobFailed, match="was cancelled"):
        job.wait(progress=False)
    assert job.state() == "cancelled"


def test_errors_carry_the_daemons_message(client, model, photos):
    with pytest.raises(hack.NotFound, match="no model 'missing'"):
        client.model("missing")
    with pytest.raises(hack.InvalidInput, match="unknown encoder 'vgg'"):
        client.train("photos", encoder="vgg")
    with pytest.raises(hack.InvalidInput, match="not an image"):
        model.score_one(io.BytesIO(b"hello"))
    with pytest.raises(hack.InvalidInput, match=r"'gone\.png': there is no such file"):
        model.score_one("gone.png")
    with pytest.raises(hack.InvalidInput, match="the fraction is above 0"):
        model.select(10)
    with pytest.raises(hack.HackError, match=r"notes\.png"):
        client.rank(photos, name="strict", strict=True, **QUICK)


def test_slips_are_caught_before_anything_is_stored(client, fashion):
    images = fashion[1][:10]
    with pytest.raises(TypeError, match="no option 'epoch'"):
        client.rank(images, name="slip", epoch=3)
    with pytest.raises(hack.InvalidInput, match="epochs must be above 0"):
        client.rank(images, name="slip", epochs=0)
    with pytest.raises(hack.InvalidInput, match="3 labels for 10 images"):
        client.rank(images, [1, 2, 3], name="slip")
    with pytest.raises(hack.InvalidInput, match="scale them"):
        client.rank(images / 127.5 - 1, name="slip")
    with pytest.raises(hack.InvalidInput, match="give the data set a name"):
        client.rank(images)
    with pytest.raises(hack.NotFound, match="no data set 'slip'"):
        client.train("slip")


def test_an_absent_daemon_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(hack.Unavailable, match=f"cannot reach hackd at {address}"):
            hack.Client(address)


def test_the_private_daemon_is_hackctls_and_stays_while_in_use(fashion, tmp_path, monkeypatch):
    monkeypatch.delenv("HACK_SERVER", raising=False)
    monkeypatch.setenv("HACK_HOME", str(tmp_path / ("long" * 30)))
    monkeypatch.setenv("HACK_IDLE_SECONDS", "1")
    with hack.Client() as client:
        time.sleep(2.5)
        client.submit(fashion[1][:5], name="mine", progress=False)
    assert "mine" in subprocess.check_output(["hackctl", "dataset", "list"], text=True)


def test_a_model_is_exported_as_hackctl_does_it_and_imported(client, model, hackctl, photos, tmp_path):
    model.export(tmp_path / "ours.hack")
    hackctl("model", "export", model.name, tmp_path / "theirs.hack")
    assert (tmp_path / "ours.hack").read_bytes() == (tmp_path / "theirs.hack").read_bytes()
    imported = client.import_model(tmp_path / "ours.hack", name="imported")
    assert (imported.name, imported.ranking()) == ("imported@1", model.ranking())
    assert imported.score(photos / "trouser") == model.score(photos / "trouser")
    (tmp_path / "cut.hack").write_bytes((tmp_path / "ours.hack").read_bytes()[:-100])
    with pytest.raises(hack.InvalidInput, match=r"cannot import '.*cut\.hack'"):
        client.import_model(tmp_path / "cut.hack", name="cut")
    with pytest.raises(hack.NotFound, match="No such file"):
        client.import_model(tmp_path / "gone.hack")
    assert "cut@1" not in [listed.name for listed in client.models()]


def test_what_is_stored_is_listed_and_deleted(server):
    with hack.Client(server, project="listed") as client:
        assert (client.models(), client.datasets(), client.jobs()) == ([], [], [])
        first, *_ = [client.rank(np.eye(count), name="d", **QUICK) for count in (40, 41, 42)]
        assert [(each.name, each.image_count, each.dataset) for each in client.models()] == [
            (f"d@{version}", 39 + version, f"d@{version}") for version in (1, 2, 3)
        ]
        assert [(each.name, each.image_count) for each in client.datasets()] == [("d@1", 40), ("d@2", 41), ("d@3", 42)]
        assert [(job.dataset, job.state()) for job in client.jobs()] == [(f"d@{n}", "succeeded") for n in (1, 2, 3)]
        assert abs(datetime.now(UTC) - first.created) < timedelta(minutes=10)
        with pytest.raises(hack.HackError, match="versions"):
            client.delete_model("d")
        assert client.delete_dataset("d@2") == ["d@2"]
        assert client.delete_dataset(client.datasets()[0], all_versions=True) == ["d@1", "d@3"]
        assert client.delete_model(first) == ["d@1"]
        assert client.delete_model("d", all_versions=True) == ["d@2", "d@3"]
        assert (client.models(), client.datasets()) == ([], [])
        with pytest.raises(hack.NotFound):
            client.delete_model("d")
    with pytest.raises(hack.InvalidInput, match="the client is closed"):
        client.models()


def test_an_interrupted_upload_can_be_given_up(client):
    def interrupted():
        yield np.ones(4)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.submit(interrupted(), name="interrupted", progress=False)
    assert client.delete_unfinished("interrupted") == 1


def test_one_grey_array_is_one_image(model, fashion):
    assert model.score(fashion[7][3]) == model.score(fashion[7][3:4])


@pytest.mark.parametrize("shape", [(40, 1, 3), (40, 3, 1, 1)])
def test_embeddings_may_keep_axes_of_one(client, shape):
    vectors = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32)
    flat, pooled = (client.rank(each, name="pooled", **QUICK) for each in (vectors, vectors.reshape(shape)))
    assert (pooled.encoder, pooled.ranking()) == ("mlp", flat.ranking())
    assert pooled.score(vectors.reshape(shape)) == pooled.score(list(vectors.reshape(shape))) == flat.score(vectors)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_pictures_in_a_sensors_units_share_one_range(client, fashion, dtype):
    images = np.concatenate([fashion[1][:39], fashion[1][39:40] // 4])  # scaled alone, the last would not be dark
    pictures = [Image.fromarray(image.astype(dtype) * 10 + 1000) for image in images]
    chosen = client.rank(pictures, name="sensor", **QUICK)
    assert chosen.range == (0, 4095)  # they fit in 12 bits
    given = client.train("sensor", range=(1000, 3550), **QUICK)
    twin = client.rank(images, name="sensor", **QUICK)
    assert (given.range, twin.range) == ((1000, 3550), None)
    assert [row.norm for row in given.score(pictures)] == norms(twin.score(images))


def test_a_band_is_chosen(client, fashion):
    images = np.stack([fashion[0][:40], fashion[1][:40], fashion[7][:40]], axis=-1)
    green = client.rank(list(map(Image.fromarray, images)), name="bands", bands=2, **QUICK)
    assert green.bands == [2]
    assert [row.norm for row in green.ranking()] == norms(client.rank(images[..., 1], name="bands", **QUICK).ranking())
    for slip in [{"bands": [1, 2]}, {"bands": 0}, {"range": (5, 5)}, {"range": (0, np.inf)}]:
        with pytest.raises(hack.InvalidInput, match=next(iter(slip))):
            client.rank(images, name="slip", **slip)
    for slip in [{"bands": "432"}, {"range": 4095}]:
        with pytest.raises(TypeError, match=next(iter(slip))):
            client.rank(images, name="slip", **slip)


def test_names_cannot_steer_a_terminal(client, fashion, capsys):
    turned, coloured = "a\u202eb", "c\x1b[31md"
    with pytest.warns(hack.HackWarning) as warned:
        model = client.rank(fashion[1][:12], [turned, coloured] * 6, name=f"x{turned}", epochs=1)
        model.score(fashion[1][:1], [f"no{turned}"])
    with pytest.raises(hack.NotFound) as raised:
        model.score(fashion[1][:1], class_name=f"no{coloured}")
    assert model.classes == [turned, coloured]
    shown = [model, model.ranking(), model.explain("0"), client.datasets(), raised.value, *(w.message for w in warned)]
    text = capsys.readouterr().err + "".join(f"{each} {each!r}" for each in shown)
    assert "\u202e" not in text and coloured not in text
    assert "no class 'noa\\u202eb'" in text and "no class 'noc\\x1b[31md'" in text


ENDINGS = {
    "plainly": "",
    "with the client kept in a module": "numpy.kept = client",
    "with an exception": "sys.excepthook = lambda *_: os.write(1, b'raised'); raise KeyError",
    "within a source": "submitting = client.submit(map(sys.exit, [0]), name='left', progress=False)",
    "while a thread waits": (
        "job = client.start(dataset, epochs=10**6); print(job.id); "
        "threading.Thread(target=job.wait, kwargs={'progress': False}, daemon=True).start(); time.sleep(0.3)"
    ),
}


@pytest.mark.parametrize("is_private", [True, False])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_program_may_forget_to_close(server, tmp_path, is_private, ending):
    program = f"""
import os, sys, threading, time, warnings, hack, numpy
warnings.simplefilter("ignore", hack.HackWarning)
client = hack.Client()
dataset = client.submit(numpy.eye(40), name="forgetful", progress=False)
{ENDINGS[ending]}
"""
    env = os.environ | {"HACK_SERVER": "" if is_private else server, "HACK_HOME": str(tmp_path)}
    env["HACK_IDLE_SECONDS"] = "1"
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True, timeout=30)
    if done.stdout.strip().isdecimal():
        subprocess.run(["hackctl", "job", "cancel", done.stdout.strip()], env=env, capture_output=True, check=True)
    assert (done.returncode, done.stderr) == (int(done.stdout == "raised"), "")
