"""Records a release's fixtures with its own programs and Python client. docs/releases.md says how to run it."""

import argparse
import gzip
import io
import json
import lzma
import os
import shutil
import sqlite3
import subprocess
import tarfile
import tempfile
import warnings
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import surface
from daemon import Daemon, wait_until
from numpy.typing import NDArray
from PIL import Image
from release import FOLDER, ONE_THREAD, UNFINISHED, json_documents, printed, ranking, scores, this_cpu

import hack

FASHION = FOLDER.parent / "data/fashion-mnist"
CLASSES = {"bag": 8, "sneaker": 7, "trouser": 1}
YEAR_3000 = 32_503_680_000_000  # in milliseconds since 1970

# Each model's data set and options. The trainings are short, so that rounding, which differs between CPUs, has few
# steps to grow in. Six epochs are enough to assign the particles again.
MODELS: dict[str, tuple[str, hack.TrainingOptions]] = {
    "anchored": ("photos", {"epochs": 6, "batch_size": 32}),
    "paper": ("photos", {"recipe": "paper", "size": 16, "classes": ["trouser"], "epochs": 4, "batch_size": 32}),
    "unlabelled": ("photos", {"unlabelled": True, "size": 16, "epochs": 6}),
    "near-copies": ("photos", {"duplicates": "near", "size": 16, "classes": ["sneaker"], "epochs": 6, "seed": 7}),
    "backbone": ("photos", {"encoder": "dinov2-small", "size": 28, "classes": ["bag"], "epochs": 6}),
    "embeddings": ("embeddings", {"epochs": 6, "learning_rate": 0.004}),
    "one-of-twenty": ("twenty", {"size": 16, "classes": ["07"], "epochs": 6}),
    "orphan": ("deleted", {"epochs": 6}),
}
# The first is stopped in its second class, while the other waits in the queue.
JOBS: dict[str, hack.TrainingOptions] = {"stopped": {"size": 16, "epochs": 12}, "queued": {"size": 16, "epochs": 2}}

Pictures = dict[int, NDArray[np.uint8]]


def read_fashion() -> Pictures:
    def read(name: str, header_bytes: int) -> NDArray[np.uint8]:
        data = gzip.decompress((FASHION / f"train-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header_bytes)

    images, labels = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
    return {label: images[labels == label] for label in range(10)}


def save(folder: Path, pictures: Iterable[NDArray[np.uint8]]) -> None:
    folder.mkdir(parents=True)
    for index, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"{index}.png")


def write_photos(folder: Path, fashion: Pictures) -> Path:
    """Three classes with copies, wrong labels, a file that is refused at upload and one that fails to decode."""
    for name, label in CLASSES.items():
        save(folder / name, fashion[label][:32])
    Image.fromarray(fashion[7][40]).save(folder / "trouser/misfiled.png")
    Image.fromarray(fashion[1][40]).save(folder / "sneaker/misfiled, café.png")
    shutil.copy(folder / "sneaker/0.png", folder / "sneaker/copy.png")
    shutil.copy(folder / "trouser/1.png", folder / "bag/copy.png")
    Image.fromarray(fashion[7][1]).save(folder / "sneaker/near.jpg", quality=90)
    (folder / "bag/notes.png").write_text("hello")
    whole = (folder / "bag/0.png").read_bytes()
    (folder / "bag/damaged.png").write_bytes(whole[:60] + bytes(40) + whole[100:])
    return folder


def embeddings(count: int, seed: int) -> NDArray[np.float32]:
    """The even rows lie about one point, and the odd rows about another."""
    centres = np.resize(6 * np.eye(2, 12), (count, 12))
    return (centres + np.random.default_rng(seed).normal(size=centres.shape)).astype(np.float32)


def write_new(folder: Path, fashion: Pictures) -> Path:
    """Inputs that no model has trained on: grey ones of four classes, and a larger one in colour."""
    save(folder / "images", [fashion[label][50] for label in (*CLASSES.values(), 4)])
    colour = Image.fromarray(np.stack(list(fashion[8][51:54]), axis=-1))
    colour.resize((90, 70)).save(folder / "images/colour.jpg")
    np.save(folder / "embeddings.npy", embeddings(4, seed=2) * np.array([[1], [1], [1], [3]], np.float32))
    return folder


def submit_datasets(client: hack.Client, work: Path, fashion: Pictures) -> None:
    client.submit(write_photos(work / "photos", fashion), progress=False)
    labels = ["even", "odd"] * 32
    labels[0] = "odd"
    client.submit(embeddings(64, seed=0), labels, name="embeddings", progress=False)
    client.submit(embeddings(16, seed=1), name="deleted", progress=False)
    for number in range(20):
        save(work / f"twenty/{number:02}", fashion[number % 10][60 + number // 10 :: 2][:4])
    client.submit(work / "twenty", progress=False)


def write_lines(path: Path, documents: Iterable[object]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(document) + "\n" for document in documents))


def record_model(daemon: Daemon, model: hack.Model, new: Path, folder: Path) -> None:
    write_lines(folder / "ranking.jsonl", ranking(model))
    write_lines(folder / "scores.jsonl", scores(model, new))
    (folder / "ranking.csv").write_text(printed(daemon, "ranking", model.name, "--format", "csv"))


def record_models(daemon: Daemon, client: hack.Client, work: Path, out: Path) -> dict[str, Any]:
    models: dict[str, Any] = {}
    for name, (dataset, options) in MODELS.items():
        model = client.train(dataset, name=name, progress=False, **options)
        record_model(daemon, model, work / "new", out / name)
        printed(daemon, "model", "export", name, work / f"{name}.hack")
        (out / name / "model.hack.xz").write_bytes(lzma.compress((work / f"{name}.hack").read_bytes()))
        models[name] = {"encoder": model.encoder, "has_file": True, "dataset": dataset, "options": options}
    printed(daemon, "dataset", "delete", "deleted")
    models["orphan"]["dataset"] = None
    printed(daemon, "model", "import", work / "near-copies.hack", "--name", "imported")
    record_model(daemon, model := client.model("imported"), work / "new", out / "imported")
    models["imported"] = {"encoder": model.encoder, "has_file": False, "dataset": None, "options": None}

    rows = [row for name in models for row in ranking(client.model(name))]
    if empty := [column for column in rows[0] if column != "error" and not any(row[column] for row in rows)]:
        raise RuntimeError(f"no model fills the columns {empty}, so nothing would guard them")
    return models


def record_answers(daemon: Daemon, models: Iterable[str], out: Path) -> None:
    commands = ["dataset list", "model list", "job list", "job logs 1", "ranking anchored --worst 5"]
    commands += [f"dataset show {name}" for name in ("photos", "embeddings", "twenty")]
    commands += [f"model show {name}" for name in models]
    commands += [f"select anchored --fraction 0.1 --strategy {name}" for name in ("balanced", "random")]
    answers = (
        {"command": command, "answer": json_documents(printed(daemon, "--json", *command.split()))}
        for command in commands
    )
    write_lines(out / "answers.jsonl", answers)


def wait_for_write(file: Path) -> None:
    before = file.stat().st_mtime_ns
    wait_until(lambda: file.stat().st_mtime_ns != before)


def leave_unfinished(daemon: Daemon, fashion: Pictures) -> dict[str, Any]:
    """Stops the daemon with an upload open, a job half done and another queued."""
    upload = daemon.call("CreateUpload", parent=f"projects/{UNFINISHED}", dataset_id="late").upload
    inputs = []
    for index, pixels in enumerate(fashion[9][:3]):
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        inputs.append({"id": f"{index}.png", "class_name": "boot", "file": file.getvalue()})
    daemon.call("AppendInputs", upload=upload, inputs=inputs)

    with daemon.client(project=UNFINISHED) as client:
        images = np.concatenate([fashion[label][70:82] for label in CLASSES.values()])
        client.submit(images, np.repeat(list(CLASSES), 12), name="clothes", progress=False)
        jobs = {name: client.start("clothes", name=name, **options) for name, options in JOBS.items()}
        wait_until(lambda: (now := daemon.progress(jobs["stopped"], UNFINISHED)).stage == "fit" and now.tasks_done)
    # Progress is reported too seldom to see inside so short a class, but each checkpoint is a write to the log.
    wait_for_write(daemon.data / "hack.db-wal")
    daemon.process.terminate()
    daemon.process.wait()
    return {"upload": {"name": upload, "images": len(inputs)}, "jobs": {name: job.id for name, job in jobs.items()}}


def prepare_data_folder(folder: Path) -> None:
    """Checks that the job stopped where it should. It makes one edit, since a daemon drops an upload after a day."""
    with closing(sqlite3.connect(folder / "hack.db")) as store, store:
        saved, checkpoints = store.execute(
            "SELECT (SELECT count(weights) FROM model_classes JOIN models ON id = model_id WHERE version IS NULL),"
            " (SELECT count(*) FROM checkpoints)"
        ).fetchone()
        if not saved or checkpoints != 1:
            raise RuntimeError(f"the job stopped with {saved} classes and {checkpoints} checkpoints; record again")
        store.execute("UPDATE datasets SET time = ? WHERE version IS NULL AND NOT deleted", [YEAR_3000])
    for name in ("reserve", "lock"):  # a daemon makes them again
        (folder / name).unlink()


def pack(folder: Path, out: Path) -> None:
    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    for path in folder.rglob("*"):
        if path.is_file() and any(bytes(own) in path.read_bytes() for own in (folder.parent, FOLDER.parents[1])):
            raise RuntimeError(f"{path.name} holds a path of this machine")
    with tarfile.open(out / f"{folder.name}.tar.xz", "w:xz") as archive:
        archive.add(folder, folder.name, filter=anonymous)


def record(proto: Path, work: Path, out: Path) -> None:
    fashion = read_fashion()
    pack(write_new(work / "new", fashion), out)
    # A checkpoint at each step, so that a job can be stopped within a class.
    with Daemon(work, *ONE_THREAD, "--checkpoint-seconds", 0.001) as daemon, daemon.client() as client:
        submit_datasets(client, work, fashion)
        models = record_models(daemon, client, work, out)
        record_answers(daemon, models, out)
        unfinished = leave_unfinished(daemon, fashion)
    prepare_data_folder(daemon.data)
    pack(daemon.data, out)
    with Daemon(work, *ONE_THREAD) as daemon, daemon.client(project=UNFINISHED) as client:
        for name, job_id in unfinished["jobs"].items():
            write_lines(out / name / "ranking.jsonl", ranking(client.job(job_id).wait(progress=False)))
    (out / "contents.json").write_text(json.dumps({"cpu": this_cpu(), "models": models, **unfinished}, indent=2) + "\n")

    (out / "surface.txt").write_text("".join(f"{fact}\n" for fact in surface.describe(work / "surface")))
    only_the_api = ["--path", "hack/v1", "--exclude-source-info"]
    subprocess.run(["buf", "build", *only_the_api, "--output", out / "api.binpb"], cwd=proto, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of the release, and of its new folder in tests/releases/")
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the release's hackd and hackctl")
    parser.add_argument("--proto", type=Path, required=True, help="the release's proto/ folder")
    arguments = parser.parse_args()
    if (FOLDER / arguments.name).exists():
        parser.error(f"{arguments.name} is recorded already, and a release's fixtures never change")
    if not all((arguments.bin / program).is_file() for program in ("hackd", "hackctl")):
        parser.error(f"{arguments.bin} lacks hackd or hackctl")
    os.environ["PATH"] = f"{arguments.bin.resolve()}{os.pathsep}{os.environ['PATH']}"
    warnings.simplefilter("ignore", hack.HackWarning)
    with tempfile.TemporaryDirectory() as work:
        (out := Path(work, "out")).mkdir()
        record(arguments.proto, Path(work), out)
        shutil.copytree(out, FOLDER / arguments.name)


if __name__ == "__main__":
    main()
