"""Lists the names that users' scripts rely on, one fact a line, so that a later build can only add lines."""

import dataclasses
import inspect
import re
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from daemon import Daemon, run
from release import json_documents, printed

import hack

ROW_COMMANDS = ["ranking d", "score d EMBEDDINGS", "select d --fraction 1", "similar d 1"]
OTHER_COMMANDS = [
    "dataset list",
    "dataset show d",
    "job list",
    "job logs 1",
    "job show 1",
    "model list",
    "model show d",
]
JSON_COMMANDS = [
    "status",
    "job watch 1",
    "dataset submit EMBEDDINGS",
    "dataset delete embeddings",
    "model export d FILE",
    "model import FILE --name copy",
    "model delete copy",
    "explain d 1",
    "embeddings d --out FEATURES",
    "backup BACKUP",
]


def describe(folder: Path) -> list[str]:
    """Of the programs on PATH and the imported `hack`. It works in `folder`."""
    with Daemon(folder) as daemon, daemon.client() as client:
        facts = {*commands("hackctl"), *commands("hackd"), *outputs(daemon, folder), *python_names(client)}
    return sorted(facts)


def commands(*command: str) -> Iterator[str]:
    """The command, its flags, their choices and variables, and the same for each command under it."""
    name, text = " ".join(command), run(*command, "--help").stdout
    yield name
    for short, flag, takes in re.findall(r"^ {2,10}(?:(-\w), +)?(--[\w-]+)(?: (\S+))?", text, re.MULTILINE):
        yield f"{name} {flag}"
        if short:
            yield f"{name} {short}"
        if "|" in takes:
            yield from (f"{name} {flag} {choice}" for choice in takes.split("|"))
    yield from (f"{command[0]} reads {variable}" for variable in re.findall(r"\bHACKD?_[A-Z_]+", text))
    listed = text.partition("\nSUBCOMMANDS:\n")[2].partition("\n\n")[0]
    for under in re.findall(r"^  ([a-z][\w-]*)", listed, re.MULTILINE):
        yield from commands(*command, under)


def outputs(daemon: Daemon, folder: Path) -> Iterator[str]:
    """The columns of each table, and the keys of each JSON document. It leaves a data set, job 1 and a model "d"."""
    paths = {"EMBEDDINGS": "embeddings.npy", "OUT": "out", "FILE": "d.hack", "FEATURES": "d.npy", "BACKUP": "backup"}
    embeddings = np.random.default_rng(0).normal(size=(12, 4)).astype(np.float32)
    embeddings[0, 0] = np.nan  # so that there is a table of skipped files
    np.save(folder / paths["EMBEDDINGS"], embeddings)

    def output(command: str) -> str:
        return printed(daemon, *(folder / paths[word] if word in paths else word for word in command.split()))

    yield from keys(
        "hackctl --json rank", json_documents(output("--json rank EMBEDDINGS --name d --epochs 1 --out OUT"))
    )
    for file in ("ranking.csv", "skipped.csv"):
        yield from columns(file, (folder / "out" / file).read_text().splitlines()[0].split(","))
    for command in ROW_COMMANDS:
        yield from columns(f"hackctl {command} --format csv", output(f"{command} --format csv").split()[0].split(","))
    for command in ROW_COMMANDS + OTHER_COMMANDS:
        # `show` prints "key: value" lines first, and an empty line before each table.
        tables = output(command).split("\n\n")[1 if " show " in command else 0 :]
        for number, table in enumerate(tables, 1):
            yield from columns(f"hackctl {command}, table {number}", table.splitlines()[0].split())
    for command in ROW_COMMANDS + OTHER_COMMANDS + JSON_COMMANDS:
        yield from keys(f"hackctl --json {command}", json_documents(output(f"--json {command}")))


def columns(table: str, names: list[str]) -> Iterator[str]:
    yield from (f"{table}: column {place:2} is {name}" for place, name in enumerate(names, 1))


def keys(command: str, value: Any, above: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from keys(command, item, above)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield f"{command}: key {above}{key}"
            yield from keys(command, member, f"{above}{key}.")


def python_names(client: hack.Client) -> Iterator[str]:
    """It needs what `outputs` leaves, since some attributes exist only on an instance."""
    model = client.model("d")
    instances = {hack.Client: client, hack.Job: client.job(1), hack.Model: model}
    yield from columns("hack.Rows.to_pandas", list(model.ranking().to_pandas().columns))
    for public in hack.__all__:
        name, value = f"hack.{public}", getattr(hack, public)
        yield name
        if inspect.isfunction(value):
            yield from parameters(name, value)
        elif typing.is_typeddict(value):
            yield from (f"{name} has the key {key}" for key in value.__annotations__)
        elif inspect.isclass(value):
            yield from members(name, value, instances.get(value))


def members(name: str, described: type, instance: object) -> Iterator[str]:
    yield from (f"{name} derives from {base.__name__}" for base in described.__mro__[1:-1])
    found: dict[str, object] = dict(vars(instance)) if instance else {}
    for base in reversed(described.__mro__):
        if base.__module__.startswith("hack."):
            found |= vars(base)
    if dataclasses.is_dataclass(described):
        found |= dict.fromkeys(field.name for field in dataclasses.fields(described))
    if described is hack.Client or dataclasses.is_dataclass(described):  # users construct no other
        yield from parameters(name, described)
    for member, value in found.items():
        if not member.startswith("_") or member in ("__enter__", "__exit__"):
            yield f"{name}.{member}"
        if not member.startswith("_") and inspect.isfunction(value):
            yield from parameters(f"{name}.{member}", value)


def parameters(name: str, function: Any) -> Iterator[str]:
    listed = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(listed, 1):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name}(): argument {place} is {each.name}"
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            yield f"{name}(): takes {each.name}="
        if each.kind == each.VAR_KEYWORD:
            yield f"{name}(): takes **{each.name}"
        if each.default is not each.empty:
            yield f"{name}(): {each.name} is optional"
