"""A daemon on the pretend CUDA device of tests/pretend/, which no released program has."""

import json
import os
from typing import NamedTuple

from conftest import BUILD
from daemon import Daemon

MIB = 1 << 20


class Event(NamedTuple):
    kind: str
    pid: int
    card: int
    detail: str


class Cards:
    """`setup` is as in tests/pretend/card.h. With `env`, `hackd` is the program that has these cards."""

    def __init__(self, folder, **setup):
        self.folder = folder / "cards"
        self.folder.mkdir()
        (self.folder / "hackd").symlink_to(BUILD / "tests/bin/hackd_pretend")
        (self.folder / "setup.json").write_text(json.dumps(setup))
        (self.folder / "events").touch()
        self.env = {"HACK_PRETEND_GPU": str(self.folder), "PATH": f"{self.folder}{os.pathsep}{os.environ['PATH']}"}

    def daemon(self, *flags, **options):
        return Daemon(self.folder.parent / "gpu", "--device", "cuda", *flags, env=self.env, **options)

    def plant(self, fault):
        (self.folder / "fault").write_text(fault)

    def events(self, kind):
        lines = (line.split(" ", 3) for line in (self.folder / "events").read_text().splitlines())
        return [Event(kind, int(pid), int(card), detail) for found, pid, card, detail in lines if found == kind]

    def forget(self):
        (self.folder / "events").write_text("")
