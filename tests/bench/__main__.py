"""Runs HACK's benchmarks and prints their figures as Markdown tables."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from bench import (
    centre,
    classes,
    cleaning,
    datasets,
    feeding,
    labelling,
    packing,
    photos,
    protocols,
    quality,
    rare,
    report,
    scaling,
    scoring,
    service,
    submitting,
    subsets,
    training,
    unlabelled,
)

BENCHMARKS = [
    "planted",
    "dirty",
    "noise",
    "alarm",
    "defects",
    "centre",
    "rare",
    "unlabelled",
    "labels",
    "packing",
    "training",
    "submitting",
    "scoring",
    "speed",
    "classes",
    "scaling",
    "feeding",
    "report",
    "subsets",
    "sharing",
    "soak",
    "sources",
    "formats",
    "boxes",
    "cleaning",
    "labelling",
    "protocols",
    "app",
]
# The folders that each benchmark of real faults reads.
PHOTO_NEEDS = {
    "dirty": [photos.CLOTHES, photos.IMAGENET],
    "noise": [photos.HUMAN_LABELS],
    "alarm": [photos.CLOTHES, photos.IMAGENET],
    "defects": [photos.TILES],
    "speed": [photos.CLOTHES],
    "centre": [photos.CLOTHES],
    "formats": [photos.CLOTHES],
    "boxes": [photos.CLOTHES],
    "cleaning": [photos.HUMAN_LABELS],
    "labelling": [photos.HUMAN_LABELS],
    "app": [photos.CLOTHES],
}
SOURCES = {"sources", "formats", "boxes"}
WITHOUT_CASES = {*PHOTO_NEEDS, "rare", "classes", "packing", "scaling", "feeding", "sources"}
DEBIAN_DATA = Path("/usr/share/datasets")
USUAL_CLASSES = {"mnist": [3, 0, 5, 8], datasets.CIFAR: [0, 1, 2, 3, 4]}
OTHERS_CLASSES = [0, 4, 7]
NO_DATA = (
    "found no data set. Give --data a folder that holds mnist/ or fashion-mnist/ (the four IDX files as "
    "published), or CIFAR-10 (cifar-10-batches-bin/), or install Debian's dataset-fashion-mnist"
)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("benchmarks", nargs="*", choices=BENCHMARKS, help="planted and training by default")
    parser.add_argument("--data", type=Path, action="append", default=[], help=f"searched as well as {DEBIAN_DATA}")
    parser.add_argument(
        "--case",
        action="append",
        metavar="SET[:CLASS]",
        help="such as mnist:3, or cifar10 for its usual classes; repeatable. By default, the grey data sets",
    )
    parser.add_argument("--recipe", choices=["anchored", "paper"], default="anchored")
    parser.add_argument("--encoder", default="auto")
    parser.add_argument("--size", help="in pixels; the encoder's own by default")
    parser.add_argument("--precision", help="of a backbone; the default for the device by default")
    parser.add_argument("--seeds", type=int, choices=[1, 2], default=2, help="2 also measures their agreement")
    parser.add_argument("--device", default="cpu", help="hackd's; the baselines run on the CPU")
    parser.add_argument("--seconds", type=float, default=1200, help="of soak")
    parser.add_argument("--photos", type=int, nargs="+", default=[1500, 500], metavar="N", help="dirty's sizes")
    parser.add_argument("--draws", type=int, nargs="+", default=[0, 1, 2], metavar="SEED", help="of dirty and defects")
    parser.add_argument("--coreset", type=float, default=0.01, help="the share of patches that PatchCore keeps")
    parser.add_argument("--no-peers", action="store_true", help="dirty, noise, alarm and defects measure HACK alone")
    parser.add_argument(
        "--shrink",
        type=int,
        choices=range(1, 101),
        default=1,
        metavar="N",
        help="noise, alarm, defects, centre, rare, scaling, feeding, sources, formats, boxes and app use an Nth of "
        "their data",
    )
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="the benchmarks from planted to labels, formats and boxes use DIR/data as their data folder, and find its "
        "features again; boxes leaves its reports in DIR",
    )
    parser.add_argument(
        "--bin",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="holds another build's hackd and hackctl, which speed, scaling, feeding, scoring, sharing and unlabelled "
        "measure too; repeatable. sources, formats and boxes measure the last one alone",
    )
    return parser


def choose_cases(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[tuple[datasets.Dataset, int]]:
    found = datasets.find([DEBIAN_DATA, *options.data])
    if not found or (options.data and not datasets.find(options.data)):
        parser.error(NO_DATA)
    grey = sorted(set(found) - {datasets.CIFAR}, key=lambda name: (name != "mnist", name))
    cases = []
    for case in options.case or grey or list(found):
        name, _, label = case.partition(":")
        if name not in found or label not in ["", *"0123456789"]:
            parser.error(f"there is no case {case}; the data sets are {', '.join(found)}, with classes 0 to 9")
        cases += [(found[name], each) for each in ([int(label)] if label else USUAL_CLASSES.get(name, OTHERS_CLASSES))]
    return cases


def check_photos(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    """So that a missing data set does not end a long run halfway."""
    found = photos.Photos(options.data)
    try:
        for benchmark in options.benchmarks:
            for name in PHOTO_NEEDS.get(benchmark, []):
                found.folder(name)
        if {"noise", "cleaning", "labelling"} & set(options.benchmarks):
            found.cifar()
    except datasets.BadDataset as error:
        parser.error(str(error))


def run_real_faults(daemon: service.Service, options: argparse.Namespace, flags: list[str]) -> None:
    chosen, found, with_peers = options.benchmarks, photos.Photos(options.data), not options.no_peers
    if {"dirty", "noise", "alarm"} & set(chosen):
        from bench import alarm, dirty, noise  # the peers are installed only for those that need them

        if "dirty" in chosen:
            dirty.run(daemon, found, flags, options.photos, options.draws, with_peers)
        for name, run in {"noise": noise.run, "alarm": alarm.run}.items():
            if name in chosen:
                run(daemon, found, flags, options.shrink, with_peers)
    if "centre" in chosen:
        centre.run(daemon, found, datasets.find(options.data).get("mnist"), flags, options.shrink)
    if "rare" in chosen:
        rare.run(daemon, options.shrink)
    if "cleaning" in chosen:
        cleaning.run(daemon, found)
    if "labelling" in chosen:
        labelling.run(daemon, found)


def run_sources(options: argparse.Namespace, flags: list[str]) -> None:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))  # the tests write the same formats
    from bench import boxes, formats, sources

    chosen, found, binaries = options.benchmarks, photos.Photos(options.data), [service.BINARIES, *options.bin][-1]
    if "sources" in chosen:
        sources.run(options.device, binaries, options.shrink)
    with service.running(options.device, keep=options.keep, binaries=binaries) as daemon:
        if "formats" in chosen:
            formats.run(daemon, found, flags, options.shrink)
        if "boxes" in chosen:
            boxes.run(daemon, found, flags, options.shrink, options.keep)


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    chosen = options.benchmarks or ["planted", "training"]
    cases = choose_cases(parser, options) if set(chosen) - WITHOUT_CASES else []
    check_photos(parser, options)
    size = ["--size", options.size] if options.size else []
    flags = ["--recipe", options.recipe, "--encoder", options.encoder, *size]
    flags += ["--precision", options.precision] if options.precision else []
    sets = list(dict.fromkeys(dataset for dataset, _ in cases))
    if "subsets" in chosen and any(dataset.name == datasets.CIFAR for dataset in sets):
        parser.error("the classifiers of subsets are for the grey data sets")
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

    if SOURCES & set(chosen):
        run_sources(options, flags)
    if set(chosen) <= SOURCES:
        return
    with service.running(options.device, keep=options.keep) as daemon:  # these share its cache of features
        run_real_faults(daemon, options, flags)
        if "labels" in chosen:
            from bench import labels  # the peers are installed only for those that need them

            labels.run(daemon, sets, flags)
        if "planted" in chosen:
            quality.run(daemon, cases, flags, options.seeds)
    if "defects" in chosen:
        from bench import defects  # the environment of labels has no gRPC

        trial, coreset = defects.Trial(options.device, flags), None if options.no_peers else options.coreset
        defects.run(trial, photos.Photos(options.data), options.draws, options.shrink, coreset)
    if "unlabelled" in chosen:
        unlabelled.run(options.device, sets, options.bin)
    if "packing" in chosen:
        packing.run()
    if "submitting" in chosen:
        with service.running(options.device) as daemon:
            submitting.run(daemon, cases[0][0])
    for binaries in service.builds(options.bin).values() if "scoring" in chosen else []:
        with service.running(options.device, binaries=binaries) as daemon:
            scoring.run(daemon, cases[0][0])
    if "training" in chosen:
        with service.running(options.device) as daemon:
            training.run(daemon, cases[0][0], options.recipe)
    if "speed" in chosen:
        from bench import speed  # the runtimes are installed only for this

        with tempfile.TemporaryDirectory(prefix="hack-bench-") as folder:
            speed.run(options.device, photos.Photos(options.data), flags, options.bin, Path(folder))
    if "classes" in chosen:
        with service.running(options.device) as daemon:
            classes.run(daemon)
    if "scaling" in chosen:
        scaling.run(options.device, options.bin, options.shrink)
    if "feeding" in chosen:
        feeding.run(options.device, options.bin, options.shrink)
    with service.running(options.device) as daemon:  # these two share its models
        if "report" in chosen:
            report.run(daemon, sets)
        if "subsets" in chosen:
            subsets.run(daemon, sets)
    if "protocols" in chosen:
        protocols.run(options.device, cases[0][0])
    if "app" in chosen:
        from bench import app  # the environment of labels has no Playwright

        app.run(options.device, photos.Photos(options.data), options.shrink)
    for binaries in service.builds(options.bin).values() if "sharing" in chosen else []:
        from bench import sharing  # the environment of labels has no gRPC

        with service.running(options.device, binaries=binaries) as daemon:
            sharing.run(daemon, cases[0][0])
    if "soak" in chosen:
        from bench import soak  # the environment of labels has no gRPC

        flags = ["--max-project-jobs", "3", "--keep-versions", "2", "--http-listen", "127.0.0.1:0"]
        with service.running(options.device, *flags, over_tcp=True) as daemon:
            soak.run(daemon, cases[0][0], options.seconds)


if __name__ == "__main__":
    main()
