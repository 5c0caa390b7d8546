"""Looks for the labels that crowd workers got wrong in CIFAR-10N, with HACK and with cleanlab."""

from bench import peers
from bench.opinion import label_figures, of_hack
from bench.photos import Photos, write_files
from bench.service import Service
from bench.table import Table

IMAGES = 6000
LABEL_SETS = ["aggre_label", "random_label1", "worse_label"]
FIGURES = ["labels F1", "labels AP"]


def run(service: Service, photos: Photos, flags: list[str], shrink: int, with_peers: bool) -> None:
    labels = {name: values[: IMAGES // shrink] for name, values in photos.human_labels().items()}
    files = photos.cifar_files(labels["clean_label"])
    table = Table(f"CIFAR-10N's first {len(files):,} images", ["labels", "wrong", "method", *FIGURES])
    for name in LABEL_SETS:
        given, wrong = labels[name], labels[name] != labels["clean_label"]
        contents = {f"{given[index]}/{index}{suffix}": content for index, (suffix, content) in enumerate(files)}
        model = service.train(write_files(service.scratch / name, contents), *flags)
        rows = service.ranking(model)
        ours = label_figures(of_hack([rows[path] for path in contents]), wrong)
        table.add({"labels": name, "wrong": f"{wrong.mean():.0%}", "method": "hack", **ours})
        if with_peers:
            features = service.features(model, list(contents))
            theirs = {
                "cleanlab's Datalab": label_figures(peers.datalab(features, given, labels_only=True), wrong),
                "cleanlab's find_label_issues": label_figures(peers.confident_learning(features, given), wrong),
            }
            best = {figure: max(way[figure] for way in theirs.values()) for figure in FIGURES}
            for method, figures in (theirs | {"cleanlab, the better": best}).items():
                table.add({"method": method, **figures})
