"""Runs the paper's experiments, and writes their tables and pictures.
A run that is stopped goes on where it was."""

import argparse
import os
import sys
from pathlib import Path

from bench import datasets
from paper import sizes
from paper.experiments import (
    ablation,
    baselines,
    congealed,
    congealing,
    disks,
    packing,
    robustness,
    shapes,
    subsets,
    unlabelled,
)
from paper.lab import Lab, StepFailed
from paper.page import Page
from paper.study import CLASSES, Study

MODULES = [congealing, congealed, packing, disks, baselines, subsets, robustness, unlabelled, shapes, ablation]
EXPERIMENTS = {module.__name__.rpartition(".")[2]: module for module in MODULES}
RECIPES = ["paper", "anchored"]
BUILD = Path(__file__).resolve().parents[2] / "build"


def make_parser() -> argparse.ArgumentParser:
    titles = "".join(f"\n  {name:12}{module.__doc__}" for name, module in EXPERIMENTS.items())
    parser = argparse.ArgumentParser(
        prog="./run paper",
        description=f"{__doc__}\nThe size is quick, which takes minutes, unless --full or --tiny is given.",
        epilog=f"experiments:{titles}\n\ndocs/reproduction.md has the results.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("experiments", nargs="*", metavar="EXPERIMENT", choices=EXPERIMENTS, help="all by default")
    add(
        "--data",
        type=Path,
        required=True,
        metavar="DIR",
        help="holds mnist/, and cifar-10-batches-bin/ for photographs",
    )
    add("--out", type=Path, metavar="DIR", help="build/paper/SIZE by default")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--full", dest="size", action="store_const", const=sizes.FULL, help="the paper's settings: hours")
    size.add_argument("--tiny", dest="size", action="store_const", const=sizes.TINY, help="only enough for the tests")
    add("--recipe", choices=RECIPES, help="only this one")
    add("--class", dest="label", type=int, choices=CLASSES, default=3, metavar="N", help="that is studied alone [3]")
    add("--device", default="cpu", help="cpu, cuda or cuda:N [cpu]")
    parser.set_defaults(size=sizes.QUICK)
    return parser


def find_data(parser: argparse.ArgumentParser, folder: Path) -> tuple[datasets.Dataset, datasets.Dataset | None]:
    """Any grey data set in MNIST's files can take its place."""
    found = datasets.find([folder])
    photos = found.pop(datasets.CIFAR, None)
    if not found:
        parser.error(f"{folder} has no mnist/ with the four IDX files as published, such as t10k-images-idx3-ubyte.gz")
    return found.get("mnist") or next(iter(found.values())), photos


def run(options: argparse.Namespace, digits: datasets.Dataset, photos: datasets.Dataset | None) -> None:
    out = options.out or BUILD / "paper" / options.size.name
    lab = Lab(Path(os.environ["HACK_LAB"]), options.device, out / "steps")
    study = Study(lab, options.size, [options.recipe] if options.recipe else RECIPES, options.label, digits, photos)
    for name in options.experiments or EXPERIMENTS:
        settings = f"At the {options.size.name} size, on {options.device}, with {digits.name}."
        if options.size is sizes.TINY:
            settings += " That only exercises the code: the figures say nothing about the paper."
        elif EXPERIMENTS[name] not in (congealing, packing):
            settings += f" {options.size.reductions()}"
        page = Page(out, name, f"# {EXPERIMENTS[name].__doc__}\n\n{settings}")
        if photos is None and EXPERIMENTS[name] in (disks, unlabelled):
            page.say("The photographs are left out, since --data has no CIFAR-10.")
        EXPERIMENTS[name].run(study, page)
        page.save()
    if lab.steps_kept:
        print(f"An earlier run had done {lab.steps_kept} steps. Delete {out / 'steps'} to redo them.", file=sys.stderr)
    print(f"The tables and pictures are in {out}", file=sys.stderr)


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    try:
        run(options, *find_data(parser, options.data))
    except (StepFailed, OSError, datasets.BadDataset) as error:
        sys.exit(f"./run paper: {error}")
    except KeyboardInterrupt:
        print("\n./run paper: stopped; the same command goes on from its last finished step", file=sys.stderr)
        sys.exit(130)


main()
