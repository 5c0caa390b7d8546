"""The baselines. Each trains on one class, and returns a function from images to their norms."""

from collections.abc import Callable

import torch
from torch import Tensor

from hack_daemon.prove.reference.encoders import AnchoredEncoder, PaperEncoder, lenet5, mlp, resnet20, wide_lenet
from hack_daemon.prove.reference.geometry import hyperbolic_norm, sunflower
from hack_daemon.prove.reference.recipes import neighbour_distance, raw_anchors, spoil, train_anchored, train_paper

Scorer = Callable[[Tensor], Tensor]


def pick(rows: Tensor, count: int) -> Tensor:
    return rows[torch.randint(len(rows), (count,), device=rows.device)]


def knn(images: Tensor, _others: Tensor) -> Scorer:
    return lambda queries: neighbour_distance(queries, images)


def paper(images: Tensor, _others: Tensor) -> Scorer:
    encoder = PaperEncoder(wide_lenet() if images.shape[1] == 1 else resnet20(), 64).to(images.device)
    train_paper(encoder, images, sunflower(len(images)).to(images.device))  # geometry.pack is timed on its own
    encoder.eval()
    return lambda queries: hyperbolic_norm(encoder(queries))


def anchored(encoder: AnchoredEncoder, prepare: Scorer, images: Tensor, others: Tensor, matches: bool = True) -> Scorer:
    raw = raw_anchors(images, images, others)

    def describe(rows: Tensor, anchors: Tensor | None = None) -> tuple[Tensor, Tensor]:
        anchors = raw_anchors(rows, images, others) if anchors is None else anchors
        return prepare(rows), (anchors - raw.mean(0)) / raw.std(0)

    negatives = torch.cat([pick(others, 2000), *(spoil(pick(images, 100)) for _ in range(20))])
    train_anchored(encoder.to(images.device), describe(images, raw), describe(negatives), matches=matches)
    encoder.eval()
    return lambda queries: hyperbolic_norm(encoder(*describe(queries)))


def anchored_conv(images: Tensor, others: Tensor, matches: bool = True) -> Scorer:
    encoder = AnchoredEncoder(lenet5(), 84) if images.shape[1] == 1 else AnchoredEncoder(resnet20(), 64)
    return anchored(encoder, lambda rows: rows, images, others, matches)


def anchored_mlp(images: Tensor, others: Tensor) -> Scorer:
    """Over 64 principal components of fixed features; raw pixels stand in for a backbone's."""
    mean = images.flatten(1).mean(0)
    _, strengths, axes = torch.pca_lowrank(images.flatten(1), 64, niter=4)
    axes = axes / (strengths.square().mean() / len(images)).sqrt()
    return anchored(AnchoredEncoder(mlp(64), 128), lambda rows: (rows.flatten(1) - mean) @ axes, images, others)


METHODS: dict[str, Callable[[Tensor, Tensor], Scorer]] = {
    "knn": knn,
    "paper": paper,
    "conv": anchored_conv,
    "mlp": anchored_mlp,
}
