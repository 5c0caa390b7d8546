"""Looks for known faults among real photos of clothes, with HACK and with its peers."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from bench import peers
from bench.faults import FLAWS, Planted, plant
from bench.opinion import Opinion, label_figures, of_hack
from bench.photos import Photos
from bench.service import Service
from bench.table import Table

FIGURES = ["off-topic", "copies", "bad shots", "clean flagged", "labels AP", "labels F1", "animals AP"]


def grade(opinion: Opinion, truth: list[Planted]) -> dict[str, float]:
    faults = np.array([image.fault for image in truth])
    places = {image.path: place for place, image in enumerate(truth)}
    copy_of = {places[image.original]: place for place, image in enumerate(truth) if image.original}
    figures = label_figures(opinion, faults == "mislabelled")
    if opinion.oddness is not None:
        among = np.isin(faults, ["off-topic", "none"])  # a blank picture may rightly lie beyond an animal
        figures["animals AP"] = float(average_precision_score(faults[among] == "off-topic", opinion.oddness[among]))
    if opinion.findings is None or opinion.copies is None:
        return figures

    named = np.array([fault in words for fault, words in zip(faults, opinion.findings, strict=True)])
    for figure, kinds in {"off-topic": ["off-topic"], "bad shots": list(FLAWS)}.items():
        if opinion.looks_for.issuperset(kinds):
            figures[figure] = float(named[np.isin(faults, kinds)].mean())
    found = {original for original, copy in copy_of.items() if copy in opinion.copies[original]}
    figures["copies"] = len(found) / len(copy_of)
    # A tool cannot know which of a pair came first, so it may call either the copy.
    flagged = [bool(words - {"copy"} if place in found else words) for place, words in enumerate(opinion.findings)]
    figures["clean flagged"] = float(np.array(flagged)[faults == "none"].mean())
    return figures


def opinions(
    service: Service, folder: Path, paths: list[str], flags: list[str], with_peers: bool
) -> dict[str, Opinion]:
    model = service.train(folder, *flags)
    rows = service.ranking(model)
    found = {"hack": of_hack([rows[path] for path in paths])}
    if with_peers:
        features = service.features(model, paths)
        labels = np.unique([rows[path]["class"] for path in paths], return_inverse=True)[1]
        found["cleanlab's Datalab"] = peers.datalab(features, labels)
        found["cleanlab's find_label_issues"] = peers.confident_learning(features, labels)
        found["CleanVision"] = peers.cleanvision([folder / path for path in paths])
        found["10 neighbours"] = peers.neighbours(features)
    return found


def run(
    service: Service, photos: Photos, flags: list[str], counts: list[int], draws: list[int], with_peers: bool
) -> None:
    title = "Dirty photos: the share of each fault that is found, and of clean photos with any finding"
    table = Table(title, ["photos", "draw", "method", *FIGURES])
    clothes, animals = photos.clothes(), photos.animals()
    for count in counts:
        results = defaultdict(list)
        for draw in draws:
            folder = service.scratch / f"dirty-{count}-{draw}"
            truth = plant(folder, clothes, animals, count, draw)
            paths = [image.path for image in truth]
            for method, opinion in opinions(service, folder, paths, flags, with_peers).items():
                results[method].append(grade(opinion, truth))
                table.add({"photos": count, "draw": draw, "method": method, **results[method][-1]})
        for method, rows in results.items():
            if len(rows) > 1:
                means = {figure: float(np.mean([row[figure] for row in rows])) for figure in rows[0]}
                table.add({"photos": count, "draw": "mean", "method": method, **means})
