"""s3://BUCKET/PREFIX, from a real store on loopback."""

import json
import re
import select
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress

import numpy as np
import object_store
import pytest
from conftest import BUILD
from daemon import Daemon, run
from object_store import BUCKET
from publishing import (
    BOX_FORMATS,
    Box,
    Scene,
    boxed,
    encoded,
    under,
    write_folder,
    write_parquet,
    write_tar,
    write_webdataset,
    write_zip,
)
from reading import Project, output_of, picture, pictures, read, refusal, results, wardrobe

PETS = pictures("cat/0.png", "cat/1.png", "dog/0.png")
SCENES = [Scene("a.png", picture("a", 40), 40, 40, [Box("cat", 1, 2, 20, 30), Box("dog", 8, 4, 10, 10)])]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with object_store.running(tmp_path_factory.mktemp("store")) as running:
        yield running


@pytest.fixture(scope="module")
def env(store):
    return store.environment()


@pytest.fixture(scope="module")
def pets(store):
    store.put("pets-old", pictures("fish/0.png"))
    return store.put("pets", PETS)


@pytest.fixture(scope="module")
def heavy(store):
    """Enough bytes for several calls to the daemon."""
    return store.put("heavy", {f"{index % 2}/{index}.png": picture(str(index), 700) for index in range(48)})


@contextmanager
def relay(port, allowance, then_hang_up):
    """A port that passes on so many bytes from the store, and then sets an event and hangs, or hangs up."""
    spent, over = threading.Event(), threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            nonlocal allowance
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
                while allowance > 0:
                    ready = select.select([self.request, far], [], [])[0][0]
                    if not (data := ready.recv(1 << 16)):
                        return
                    allowance -= len(data) if ready is far else 0
                    (self.request if ready is far else far).sendall(data)
                spent.set()
                if not then_hang_up:
                    over.wait()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        try:
            yield listener.server_address[1], spent
        finally:
            over.set()
            listener.shutdown()


def test_hackctl_starts_without_the_libraries_of_parquet_and_s3():
    listing = run("ldd", BUILD / "bin/hackctl").stdout
    assert "libc.so" in listing
    assert not re.search(r"lib(arrow|parquet|aws)", listing)


@pytest.mark.parametrize("ending", ["", "/"])
def test_a_prefix_is_a_folder(pets, env, ending):
    found = read(pets + ending, env=env)
    assert (found.source.name, found.files) == ("pets", PETS)
    assert found.classes == {path: path[:3] for path in PETS}


def test_a_whole_bucket_is_a_folder(store, env):
    store.make_bucket("whole")
    store.put("", PETS, "whole")
    for address in ("s3://whole", "s3://whole/"):
        found = read(address, env=env)
        assert (found.source.name, found.files) == ("whole", PETS)


def test_more_than_a_page_of_objects_ranks_as_the_folder_does(server, store, env, fashion, tmp_path):
    images = np.concatenate([fashion[label][:175] for label in range(6)])
    files = {f"{index // 525}/{index}.png": encoded(pixels) for index, pixels in enumerate(images)}
    ranked = Project(server, env).rank(store.put("many", files), epochs=1)
    assert set(ranked.rows) == set(files)
    assert len(files) > 1000
    assert results(ranked) == results(Project(server).rank(write_folder(tmp_path, files), epochs=1))


def test_odd_keys(store, env):
    names = "a b", "a+b", "a%20b", "100%", "q?x=1&y#z", "größe 猫", "e\u0301", "<&'\">", " edge ", "a\\b", "~(1),=;@"
    files = pictures(*(f"{folder}/{name}.png" for folder in ("sea lion", "c++") for name in names))
    markers = dict.fromkeys(["", "sea lion/", "c++/", "empty/"], b"")
    found = read(store.put("odd keys+%41é", files | markers | {"c++/.DS_Store": b"litter"}), env=env)
    assert (found.files, found.refused) == (files, {})
    assert set(found.classes.values()) == {"sea lion", "c++"}


def objects(kind, folder):
    """Writes a source into a folder, and returns its path from there."""
    rows = [(path, content, index % 2) for index, (path, content) in enumerate(PETS.items())]
    samples = [{"__key__": str(index), "png": content, "cls": label} for index, (_, content, label) in enumerate(rows)]
    match kind:
        case "splits":
            write_folder(folder, under("seg_train/seg_train", PETS) | under("seg_test/seg_test", PETS))
        case "metadata":
            table = b"file_name,label\na.png,cat\nb.png,dog\n"
            write_folder(folder, pictures("a.png", "b.png") | {"metadata.csv": table})
        case "set.zip" | "set.tar.gz":
            (write_zip if kind == "set.zip" else write_tar)(folder / kind, under("Images", PETS))
        case "paths.csv":
            write_folder(folder, PETS | {kind: b"path,label\ncat/0.png,a\n./dog/0.png,b\n"})
        case "ids.csv":
            write_folder(folder, pictures("train/a.png", "train/b.png", "test/c.png") | {kind: b"id,label\na,1\nb,2\n"})
        case "set.parquet":
            write_parquet(folder / kind, rows, ["dog", "cat"])
        case "Parquet":
            for name in ("train-00000-of-00002", "train-00001-of-00002", "test-00000-of-00001"):
                write_parquet(folder / f"data/{name}.parquet", rows, ["dog", "cat"])
        case "shard.tar":
            write_webdataset(folder / kind, samples)
        case "WebDataset":
            for shard in range(2):
                write_webdataset(folder / f"train-{shard}.tar", samples)
        case "set.npz":
            np.savez(folder / kind, x_train=np.arange(128, dtype=np.uint8).reshape(2, 8, 8), y_train=[3, 4])
        case _:
            write_folder(folder, boxed(SCENES, kind))
    return kind if "." in kind else ""


FILES = ["set.zip", "set.tar.gz", "paths.csv", "ids.csv", "set.parquet", "shard.tar", "set.npz"]


@pytest.mark.parametrize("kind", ["splits", "metadata", "Parquet", "WebDataset", *BOX_FORMATS, *FILES])
def test_a_source_reads_as_it_does_on_disk(store, env, tmp_path, kind):
    name = objects(kind, tmp_path)
    files = {str(path.relative_to(tmp_path)): path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    local, remote = read(tmp_path / name), read(f"{store.put(tmp_path.name, files)}/{name}", env=env)
    assert len({part.class_name for each in local.usable for part in each.boxes or [each]}) == 2
    assert (remote.source.name, remote.inputs) == (local.source.name, local.inputs)


def test_a_row_whose_object_is_missing_is_skipped(store, env):
    address = store.put("gaps", PETS | {"t.csv": b"path,label\ncat/0.png,a\ncat/9.png,a\n"})
    found = read(f"{address}/t.csv", env=env)
    assert found.classes == {"cat/0.png": "a"}
    assert re.search("no such|not exist", found.refused["cat/9.png"], re.IGNORECASE)


def test_a_prefix_and_one_object_can_be_scored(server, store, env, fashion, tmp_path):
    files, project = wardrobe(fashion, 10), Project(server, env)
    project.rank(write_folder(tmp_path, files))
    address, (expected, _) = store.put("new", files), project.score(tmp_path)
    assert project.score(address)[0] == expected
    (row,) = project.score(f"{address}/trouser/trouser0.png", "--class", "trouser")[0].values()
    assert float(row["norm"]) == pytest.approx(float(expected["trouser/trouser0.png"]["norm"]), abs=1e-4)


def test_keys_from_a_profile(store, pets, tmp_path):
    file = tmp_path / "credentials"
    file.write_text(
        "[default]\naws_access_key_id = nobody\naws_secret_access_key = wrong\n"
        f"[lab]\naws_access_key_id = {store.key}\naws_secret_access_key = {store.secret}\n"
    )
    env = store.environment(
        AWS_ACCESS_KEY_ID=None, AWS_SECRET_ACCESS_KEY=None, AWS_SHARED_CREDENTIALS_FILE=str(file), AWS_PROFILE="lab"
    )
    assert read(pets, env=env).files == PETS


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
@pytest.mark.parametrize("ending", ["", "/cat/0.png"])
def test_wrong_keys_are_named_as_the_cause(store, pets, variable, ending):
    env = store.environment(**{variable: "mistaken"})
    said = refusal(pets + ending, env=env)
    assert pets in said
    assert re.search("credentials|access key|signature|denied", said, re.IGNORECASE)
    assert env["AWS_SECRET_ACCESS_KEY"] not in said


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("s3://absent/pets", "no such bucket|bucket does not exist|no bucket"),
        (f"s3://{BUCKET}/pet", "neither an object nor"),
        ("s3://", "bucket"),
    ],
)
def test_what_is_not_there(server, env, pets, address, words):
    said = Project(server, env).refusal(address)
    assert address in said
    assert re.search(words, said, re.IGNORECASE)


def test_a_store_that_is_down(store, pets):
    with socket.socket() as silent:  # bound, so nothing else can answer there
        silent.bind(("127.0.0.1", 0))
        said = refusal(pets, env=store.environment(silent.getsockname()[1], AWS_MAX_ATTEMPTS="1"))
    assert pets in said
    assert re.search("connect|reach", said, re.IGNORECASE)


def versions(project):
    return json.loads(output_of(project.call("--json", "dataset", "list")))


def test_a_store_that_is_lost_half_way_leaves_no_part_of_a_data_set(server, store, heavy):
    with relay(store.port, 12 << 20, then_hang_up=True) as (port, _):
        project = Project(server, store.environment(port, AWS_MAX_ATTEMPTS="1"))
        assert "s3://" in project.refusal(heavy)
    assert not versions(project)


def test_a_submission_that_is_killed_half_way_is_whole_when_run_again(server, store, env, heavy):
    project = Project(server, env)
    with relay(store.port, 16 << 20, then_hang_up=False) as (port, spent):
        command = ["hackctl", *project.flags, "dataset", "submit", heavy, "--name", "d"]
        with subprocess.Popen(command, env=store.environment(port)) as process:
            while not spent.wait(0.05) and process.poll() is None:
                pass
            process.kill()
        assert spent.is_set()
    assert not versions(project)
    submitted = project.submit(heavy)
    assert (submitted.classes, submitted.skipped) == ({"0": 24, "1": 24}, {})
    assert len(versions(project)) == 1


def test_objects_obey_the_limits(store, env, tmp_path):
    address = store.put("limits", PETS | {"cat/large.png": picture("large", 80), "cat/empty.png": b""})
    with Daemon(tmp_path, "--max-file-size", "4KiB", "--max-images", "3", listen="127.0.0.1:0") as daemon:
        submitted = Project(daemon.address, env).submit(address)
        assert submitted.classes == {"cat": 2, "dog": 1}
        assert "--max-file-size" in submitted.skipped["cat/large.png"]
        assert "empty" in submitted.skipped["cat/empty.png"]
        store.put("limits", pictures("dog/1.png"))
        assert "--max-images" in Project(daemon.address, env).refusal(address)
