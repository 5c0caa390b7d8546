"""A model at a glance: a disk, the worst images of each finding, and the classes that most need a look."""

from xml.etree.ElementTree import Element

from hack._notebook.disk import draw_disk
from hack._notebook.elements import card, counted, heading, make, shortened
from hack._notebook.pictures import thumbnails
from hack._text import from_wire, short_name
from hack._version import Version
from hack.v1 import images_pb2
from hack.v1 import model_service_pb2 as models
from hack.v1 import review_service_pb2 as rpc

CLASSES_READ = 1000
CLASSES_DRAWN = 10
IMAGES_IN_DISK = 1000
IMAGES_IN_SMALL_DISK = 200
IMAGES_OF_FINDING = 6
STRIP_PIXELS = 88


def draw_model(version: Version) -> str:
    """Its size does not grow with the model's."""
    model = version.message
    request = models.ListModelClassesRequest(parent=version.resource, page_size=CLASSES_READ)
    classes = sorted(version.daemon.glance(request, models.ListModelClassesResponse).classes, key=doubts, reverse=True)
    facts = [
        counted(model.image_count, "image"),
        counted(model.class_count, "class", "classes"),
        counted(model.outlier_count, "outlier"),
        model.options.encoder,
        *([f"from {short_name(model.dataset)}"] if model.dataset else []),
    ]
    return card(
        heading(version.name, model.aliases[:CLASSES_DRAWN], facts),
        make("div.columns", large_disk(version, classes[0]), findings(version)),
        small_disks(version, classes) if len(classes) > 1 else None,
    )


def doubts(listed: models.ModelClass) -> int:
    return listed.outlier_count + sum(each.image_count for each in listed.findings)


def large_disk(version: Version, listed: models.ModelClass) -> Element:
    return make(
        "div.large",
        draw_disk(version, listed, IMAGES_IN_DISK, with_tiles=True),
        make("div.name", shortened(from_wire(listed.class_name))),
        make("div.quiet", "Typical images lie at the centre. Orange ones need a look."),
    )


def small_disks(version: Version, classes: list[models.ModelClass]) -> Element:
    drawn = [
        make(
            "div",
            draw_disk(version, listed, IMAGES_IN_SMALL_DISK, with_tiles=False),
            make("div.name", name := shortened(from_wire(listed.class_name)), title=name),
            make("div.quiet", counted(listed.image_count, "image")),
        )
        for listed in classes[:CLASSES_DRAWN]
    ]
    others = version.message.class_count - len(drawn)
    more = make("div.quiet.note", f"and {counted(others, 'more class', 'more classes')}") if others else None
    return make("div.section", make("div.classes", *drawn), more)


def findings(version: Version) -> Element:
    """The commonest first. A model with few findings also shows the images that lie farthest out."""
    counts = sorted(version.message.findings, key=lambda each: -each.image_count)
    lists = {each.finding: f"{each.image_count:,}" for each in counts} | ({"": ""} if len(counts) < 3 else {})
    worst = {name: worst_of(version, name) for name in lists}
    pictures = thumbnails(version, (each.key for images in worst.values() for each in images), STRIP_PIXELS)
    strips = (
        make(
            "div.finding",
            make("div", make("div.name", name or "farthest out"), make("div.count", count)),
            make("div.strip", *(draw_image(each.image, pictures.get(each.key)) for each in worst[name])),
        )
        for name, count in lists.items()
    )
    return make("div.findings", *strips)


def worst_of(version: Version, finding: str) -> list[rpc.ReviewImage]:
    request = rpc.BrowseImagesRequest(parent=version.resource, list=finding, page_size=IMAGES_OF_FINDING)
    return list(version.daemon.glance(request, rpc.BrowseImagesResponse).images)


def draw_image(image: images_pb2.ScoredImage, picture: str | None) -> Element:
    path = shortened(from_wire(image.id))
    classes = " → ".join(shortened(from_wire(name)) for name in (image.class_name, image.suggested_class) if name)
    title = f"{path} ({classes})"
    if picture is None:
        return make("span.unseen", path, title=title)
    label = make("div.name", f"→ {shortened(from_wire(image.suggested_class))}") if image.suggested_class else None
    return make("div.labelled", make("img", src=picture, alt=path), label, title=title)
