"""One class's disk, as an SVG of dots and round thumbnails."""

import math
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from hack._notebook.elements import make, shortened
from hack._notebook.pictures import thumbnails
from hack._text import from_wire
from hack._version import Version
from hack.v1 import images_pb2, model_service_pb2
from hack.v1 import review_service_pb2 as rpc

RADIUS = 200  # in the drawing's units
MARGIN = 16  # a tile on the rim reaches past it
MOST_TILES = 90
TILE_PIXELS = 64


def draw_disk(version: Version, listed: model_service_pb2.ModelClass, count: int, *, with_tiles: bool) -> Element:
    """Of a sample of `count` images."""
    request = rpc.SampleDiskRequest(model=version.resource, class_name=listed.class_name, count=count)
    sample = list(version.daemon.glance(request, rpc.SampleDiskResponse).images)
    tiles = spaced(sample) if with_tiles else []
    pictures = thumbnails(version, (tile.key for tile in tiles), TILE_PIXELS)
    rest = [each.image for each in sample if each.key not in pictures]
    edge = RADIUS + MARGIN
    return make(
        "svg.disk" if with_tiles else "svg.disk.small",
        make("circle.ground", r=RADIUS),
        *(make("circle.ring", r=radius_of(norm)) for norm in (1, 2, 3)),
        make("circle.threshold", r=radius_of(listed.threshold)) if listed.HasField("threshold") else None,
        dots("path.dots", (image for image in rest if not is_flagged(image))),
        dots("path.dots.flag", filter(is_flagged, rest)),
        *(draw_tile(tile.image, pictures[tile.key]) for tile in tiles if tile.key in pictures),
        viewBox=f"{-edge} {-edge} {2 * edge} {2 * edge}",
        role="img",
        aria_label=f"The disk of {shortened(from_wire(listed.class_name))}",
    )


def is_flagged(image: images_pb2.ScoredImage) -> bool:
    return image.outlier or bool(image.findings)


def radius_of(norm: float) -> str:
    return f"{RADIUS * math.tanh(norm / 2):.1f}"


def place_of(image: images_pb2.ScoredImage) -> tuple[float, float]:
    return RADIUS * image.x, -RADIUS * image.y


def tile_radius(image: images_pb2.ScoredImage) -> float:
    """Tiles shrink toward the rim as lengths do, though less, so that those there can still be made out."""
    return 22 - 7 * math.hypot(image.x, image.y)


def spaced(sample: Sequence[rpc.ReviewImage]) -> list[rpc.ReviewImage]:
    """Those whose tiles do not overlap. The sample is by rank, so the most typical and the oddest go first."""
    chosen: list[rpc.ReviewImage] = []
    flagged = [each for each in reversed(sample) if is_flagged(each.image)][: MOST_TILES // 3]
    for each in [*sample[:1], *flagged, *sample]:
        place, radius = place_of(each.image), tile_radius(each.image)
        if len(chosen) < MOST_TILES and all(
            math.dist(place, place_of(other.image)) > radius + tile_radius(other.image) - 2 for other in chosen
        ):
            chosen.append(each)
    return chosen


def dots(selector: str, images: Iterable[images_pb2.ScoredImage]) -> Element:
    """A line of no length, with round ends, is the shortest way to write a dot."""
    return make(selector, d="".join(f"M{x:.0f} {y:.0f}h0" for x, y in map(place_of, images)))


def draw_tile(image: images_pb2.ScoredImage, picture: str) -> Element:
    (x, y), radius = place_of(image), round(tile_radius(image), 1)
    box = {"x": -radius, "y": -radius, "width": 2 * radius, "height": 2 * radius}
    return make(
        "g",
        make("title", " ".join([shortened(from_wire(image.id)), f"norm {image.norm:.2f}", image.findings])),
        make("image", href=picture, preserveAspectRatio="xMidYMid slice", **box),
        make("circle.edge.flag" if is_flagged(image) else "circle.edge", r=radius),
        transform=f"translate({x:.1f} {y:.1f})",
    )
