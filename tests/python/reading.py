"""What hackctl makes of a source: as it reads it, as a data set, and as a ranking."""

import csv
import io
import json
import random
import subprocess
import tempfile
import uuid
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from publishing import encoded, write_folder, write_tar, write_zip

from hack.v1.dataset_service_pb2 import SourcePart

PACKINGS = ["folder", "zip", "tar.gz"]


def picture(name, side=8):
    """A PNG file that no other name gives."""
    return encoded(np.random.default_rng(zlib.crc32(name.encode())).integers(256, size=(side, side), dtype=np.uint8))


def pictures(*names):
    return {name: picture(name) for name in names}


def pack(folder, files, packing):
    """A source named "set"."""
    if packing == "folder":
        return write_folder(folder / "set", files)
    return (write_zip if packing == "zip" else write_tar)(folder / f"set.{packing}", files)


def call(*arguments, env=None):
    """Unlike daemon.run, it leaves standard output as bytes, and `env` is the whole environment."""
    done = subprocess.run(["hackctl", *map(str, arguments)], capture_output=True, check=False, env=env, timeout=300)
    done.stderr = done.stderr.decode(errors="surrogateescape")
    return done


def output_of(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def error_of(done):
    assert done.returncode == 1, done.stderr
    assert "error: " in done.stderr
    return done.stderr[done.stderr.index("error: ") :]


def rows_in(text):
    return list(csv.DictReader(io.StringIO(text.decode(errors="surrogateescape"))))


class Reading:
    """The output of `hackctl read`."""

    def __init__(self, done):
        stream, parts = io.BytesIO(output_of(done)), []
        while length := stream.read(4):
            parts.append(SourcePart.FromString(stream.read(int.from_bytes(length, "little"))))
        self.source = parts[0].source
        self.inputs = [part.input for part in parts[1:]]
        for each in self.inputs:
            if each.server_path:  # a file on disk is named, for the reader to open
                try:
                    each.file = Path(each.server_path).read_bytes()
                except OSError as error:
                    each.unreadable = error.strerror
        self.said = f"{self.source.summary}\n{done.stderr}"
        self.usable = [each for each in self.inputs if not each.unreadable]
        self.refused = {each.id: each.unreadable for each in self.inputs if each.unreadable}
        self.refused |= {box.id: box.unreadable for each in self.inputs for box in each.boxes if box.unreadable}
        self.classes = {each.id: each.class_name or self.source.name for each in self.usable}
        self.files = {each.id: each.file for each in self.usable}
        self.classes_by_content = {each.file: self.classes[each.id] for each in self.usable}


def read(source, *flags, env=None):
    return Reading(call("read", source, *flags, env=env))


def refusal(source, *flags, env=None):
    return error_of(call("read", source, *flags, env=env))


def complaint(source):
    """The error, or else the reasons for the rows that were refused."""
    done = call("read", source)
    return error_of(done) if done.returncode else "\n".join(map(": ".join, Reading(done).refused.items()))


def damaged(content, count):
    """Versions of a file with a few bytes changed."""
    chance = random.Random(0)
    for _ in range(count):
        changed = bytearray(content)
        for _ in range(chance.choice([1, 4, 16])):
            changed[chance.randrange(len(changed))] = chance.randrange(256)
        yield bytes(changed)


def assert_ends_in_order(source):
    done = call("read", source)
    assert done.returncode == 0 or source.stem in error_of(done), done.stderr


@dataclass
class Submitted:
    classes: dict  # their sizes
    skipped: dict  # reasons, by path
    said: str


@dataclass
class Ranked:
    rows: dict  # by path
    skipped: dict
    said: str
    report: str


class Project:
    """A new project on a daemon. Its data set and its model are named "d"."""

    def __init__(self, server, env=None):
        self.flags = ["--server", server, "--project", uuid.uuid4().hex]
        self._env = env

    def call(self, *arguments):
        return call(*self.flags, *arguments, env=self._env)

    def submit(self, source, *flags):
        output_of(done := self.call("dataset", "submit", source, "--name", "d", *flags))
        shown = json.loads(output_of(self.call("--json", "dataset", "show", "d")))
        classes = {each["class"]: each["images"] for each in shown["classes"]}
        return Submitted(classes, {each["path"]: each["reason"] for each in shown["skipped_files"]}, done.stderr)

    def refusal(self, source, *flags):
        return error_of(self.call("dataset", "submit", source, "--name", "d", *flags))

    def rank(self, source, *flags, epochs=2):
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder)
            output_of(done := self.call("rank", source, "--name", "d", "--epochs", epochs, "--out", out, *flags))
            rows = {row["path"]: row for row in rows_in((out / "ranking.csv").read_bytes())}
            skipped = {row["path"]: row["reason"] for row in rows_in((out / "skipped.csv").read_bytes())}
            return Ranked(rows, skipped, done.stderr, (out / "report.html").read_text())

    def score(self, source, *flags):
        """Returns the rows by path, and standard error."""
        done = self.call("score", "d", source, "--format", "csv", *flags)
        return {row["path"]: row for row in rows_in(output_of(done))}, done.stderr


def wardrobe(fashion, count=40):
    """Two classes of PNG files, by CLASS/NAME. No two have one name."""
    return {
        f"{name}/{name}{index}.png": encoded(pixels)
        for name, label in {"sneaker": 7, "trouser": 1}.items()
        for index, pixels in enumerate(fashion[label][:count])
    }


def results(ranked):
    """By the name of each file."""
    return {path.rpartition("/")[2]: (row["class"], row["rank"], row["norm"]) for path, row in ranked.rows.items()}


def pixels_of(each):
    if each.file:
        return np.asarray(Image.open(io.BytesIO(each.file)))
    shape = each.pixels.height, each.pixels.width, each.pixels.channels
    return np.frombuffer(each.pixels.data, np.uint8).reshape(shape).squeeze()
