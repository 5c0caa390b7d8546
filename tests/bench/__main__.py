"""Runs HACK's benchmarks and prints their figures as Markdown tables."""

import argparse
from pathlib import Path

from bench import datasets, quality, service, training

BENCHMARKS = ["planted", "training"]
DEBIAN_DATA = Path("/usr/share/datasets")
USUAL_CLASSES = {"mnist": [3, 0, 5, 8]}
OTHERS_CLASSES = [0, 4, 7]
NO_DATA = (
    "found no data set. Give --data a folder that holds mnist/ or fashion-mnist/, each with its four IDX "
    "files as published, or install Debian's dataset-fashion-mnist"
)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("benchmarks", nargs="*", choices=BENCHMARKS, help="all by default")
    parser.add_argument("--data", type=Path, action="append", default=[], help=f"searched as well as {DEBIAN_DATA}")
    parser.add_argument("--case", action="append", metavar="SET:CLASS", help="for planted, such as mnist:3; repeatable")
    parser.add_argument("--recipe", choices=["anchored", "paper"], default="anchored")
    parser.add_argument("--seeds", type=int, choices=[1, 2], default=2, help="2 also measures their agreement")
    parser.add_argument("--device", default="cpu", help="hackd's; the baselines run on the CPU")
    return parser


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    for folder in options.data:
        if not datasets.find([folder]):
            parser.error(f"{folder}: {NO_DATA}")
    found = datasets.find([DEBIAN_DATA, *options.data])
    if not found:
        parser.error(NO_DATA)
    names = sorted(found, key=lambda name: name != "mnist")
    known = {f"{name}:{label}": (found[name], label) for name in names for label in range(10)}
    usual = [f"{name}:{label}" for name in names for label in USUAL_CLASSES.get(name, OTHERS_CLASSES)]
    for case in options.case or []:
        if case not in known:
            parser.error(f"there is no case {case}; the data sets are {', '.join(names)}, with classes 0 to 9")

    for benchmark in options.benchmarks or BENCHMARKS:
        with service.running(options.device) as daemon:
            if benchmark == "planted":
                quality.run(daemon, [known[case] for case in options.case or usual], options.recipe, options.seeds)
            else:
                training.run(daemon, found[names[0]], options.recipe)


main()
