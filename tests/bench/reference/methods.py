"""The baselines. Each trains on one class, and returns a function from images to their norms."""

from collections.abc import Callable

import torch
from encoders import AnchoredEncoder, PaperEncoder, lenet5, mlp, resnet20, wide_lenet
from geometry import hyperbolic_norm, sunflower
from recipes import neighbour_distance, raw_anchors, spoil, train_anchored, train_paper
from torch import Tensor

Scorer = Callable[[Tensor], Tensor]


def pick(rows: Tensor, count: int) -> Tensor:
    return rows[torch.randint(len(rows), (count,))]


def knn(images: Tensor, _others: Tensor) -> Scorer:
    return lambda queries: neighbour_distance(queries, images)


def paper(images: Tensor, _others: Tensor) -> Scorer:
    encoder = PaperEncoder(wide_lenet() if images.shape[1] == 1 else resnet20(), 64)
    train_paper(encoder, images, sunflower(len(images)))  # geometry.pack is timed on its own
    encoder.eval()
    return lambda queries: hyperbolic_norm(encoder(queries))


def anchored(encoder: AnchoredEncoder, prepare: Scorer, images: Tensor, others: Tensor) -> Scorer:
    raw = raw_anchors(images, images, others)

    def describe(rows: Tensor, anchors: Tensor | None = None) -> tuple[Tensor, Tensor]:
        anchors = raw_anchors(rows, images, others) if anchors is None else anchors
        return prepare(rows), (anchors - raw.mean(0)) / raw.std(0)

    negatives = torch.cat([pick(others, 2000), *(spoil(pick(images, 100)) for _ in range(20))])
    train_anchored(encoder, describe(images, raw), describe(negatives))
    encoder.eval()
    return lambda queries: hyperbolic_norm(encoder(*describe(queries)))


def anchored_conv(images: Tensor, others: Tensor) -> Scorer:
    encoder = AnchoredEncoder(lenet5(), 84) if images.shape[1] == 1 else AnchoredEncoder(resnet20(), 64)
    return anchored(encoder, lambda rows: rows, images, others)


def anchored_mlp(images: Tensor, others: Tensor) -> Scorer:
    """Over 64 principal components of fixed features; raw pixels stand in for a backbone's."""
    mean = images.flatten(1).mean(0)
    _, strengths, axes = torch.pca_lowrank(images.flatten(1), 64, niter=4)
    axes = axes / (strengths.square().mean() / len(images)).sqrt()
    return anchored(AnchoredEncoder(mlp(64), 128), lambda rows: (rows.flatten(1) - mean) @ axes, images, others)


METHODS = {"knn": knn, "paper": paper, "conv": anchored_conv, "mlp": anchored_mlp}
