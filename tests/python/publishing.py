"""Writes data sets as their publishers do: trees, archives, Parquet, WebDataset and box annotations."""

import io
import json
import os
import tarfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image

os.environ.update(
    HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", HF_DATASETS_DISABLE_PROGRESS_BARS="1"
)

Files = dict[str, bytes]  # by path


def encoded(pixels: np.ndarray | Image.Image, kind: str = "PNG", **options: Any) -> bytes:
    picture = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def write_folder(folder: Path, files: Files) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def write_zip(path: Path, files: Files) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def write_tar(path: Path, files: Files) -> Path:
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def write_columns(path: Path, columns: Mapping[str, Sequence[Any]], features: Any = None) -> Path:
    """As Parquet, with row groups of 100 as on the Hugging Face Hub."""
    import datasets  # slow to import

    path.parent.mkdir(parents=True, exist_ok=True)
    table = datasets.Dataset.from_dict(columns, features and datasets.Features(features))
    table.to_parquet(path, batch_size=100)
    return path


def write_parquet(path: Path, rows: Sequence[tuple[str | None, bytes, int]], class_names: Sequence[str]) -> Path:
    """A row is a file's name, its content and its label."""
    import datasets

    columns: dict[str, list[Any]] = {
        "image": [{"path": name, "bytes": content} for name, content, _ in rows],
        "label": [label for _, _, label in rows],
    }
    features = {"image": datasets.Image(), "label": datasets.ClassLabel(names=list(class_names))}
    return write_columns(path, columns, features)


def write_webdataset(path: Path, samples: Iterable[Mapping[str, Any]]) -> Path:
    import webdataset

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, webdataset.TarWriter(file, compress=path.suffix == ".gz") as shard:
        for sample in samples:
            shard.write(sample)
    return path


@dataclass(frozen=True)
class Box:
    """In pixels."""

    class_name: str
    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class Scene:
    """An image file, and what its annotator saw."""

    name: str
    content: bytes
    width: int
    height: int
    boxes: Sequence[Box]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem


def class_names_in(scenes: Sequence[Scene]) -> list[str]:
    """Against the alphabet, so that a reader that sorts them is caught."""
    return sorted({box.class_name for scene in scenes for box in scene.boxes}, reverse=True)


def images_of(scenes: Sequence[Scene]) -> Files:
    return {scene.name: scene.content for scene in scenes}


def coco_json(scenes: Sequence[Scene]) -> bytes:
    """As in COCO's own files, the ids have gaps and the categories come last."""
    categories = {name: 3 * index + 1 for index, name in enumerate(class_names_in(scenes))}
    images, annotations = [], []
    for index, scene in enumerate(scenes):
        images.append({"file_name": scene.name, "height": scene.height, "width": scene.width, "id": 7 * index + 9})
        for box in scene.boxes:
            right, bottom = box.left + box.width, box.top + box.height
            annotations.append(
                {
                    "segmentation": [[box.left, box.top, right, box.top, right, bottom]],
                    "area": box.width * box.height,
                    "iscrowd": 0,
                    "image_id": 7 * index + 9,
                    "bbox": [box.left, box.top, box.width, box.height],
                    "category_id": categories[box.class_name],
                }
            )
    annotations.sort(key=lambda annotation: str(annotation["category_id"]))  # an image's boxes do not lie together
    document = {
        "info": {"description": "Scenes", "year": 2017},
        "licenses": [{"id": 1, "name": "CC BY 4.0"}],
        "images": images,
        "annotations": [annotation | {"id": index + 1} for index, annotation in enumerate(annotations)],
        "categories": [{"supercategory": "thing", "id": number, "name": name} for name, number in categories.items()],
    }
    return json.dumps(document).encode()


def yolo_labels(scenes: Sequence[Scene], class_names: Sequence[str]) -> Files:
    def line(scene: Scene, box: Box) -> str:
        x, y = (box.left + box.width / 2) / scene.width, (box.top + box.height / 2) / scene.height
        width, height = box.width / scene.width, box.height / scene.height
        return f"{class_names.index(box.class_name)} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n"

    return {f"{scene.stem}.txt": "".join(line(scene, box) for box in scene.boxes).encode() for scene in scenes}


def voc_annotations(scenes: Sequence[Scene]) -> Files:
    """VOC counts pixels from 1, and a box includes its last ones."""

    def element(box: Box) -> str:
        return (
            f"<object><name>{escape(box.class_name)}</name><pose>Unspecified</pose><difficult>0</difficult><bndbox>"
            f"<xmin>{box.left + 1}</xmin><ymin>{box.top + 1}</ymin>"
            f"<xmax>{box.left + box.width}</xmax><ymax>{box.top + box.height}</ymax></bndbox></object>\n"
        )

    return {
        f"{scene.stem}.xml": (
            f"<annotation><folder>VOC2012</folder><filename>{escape(scene.name)}</filename>\n"
            f"<size><width>{scene.width}</width><height>{scene.height}</height><depth>3</depth></size>\n"
            f"{''.join(map(element, scene.boxes))}</annotation>\n"
        ).encode()
        for scene in scenes
    }


def coco(scenes: Sequence[Scene], split: str = "train") -> Files:
    return {f"annotations/instances_{split}2017.json": coco_json(scenes)} | under(f"{split}2017", images_of(scenes))


def yolo(scenes: Sequence[Scene], split: str = "train") -> Files:
    names = class_names_in(scenes)
    listed = "".join(f"  {index}: {json.dumps(name)}\n" for index, name in enumerate(names))
    return (
        {"data.yaml": f"path: ../datasets/scenes\ntrain: images/train\nval: images/val\nnames:\n{listed}".encode()}
        | under(f"images/{split}", images_of(scenes))
        | under(f"labels/{split}", yolo_labels(scenes, names))
    )


def voc(scenes: Sequence[Scene]) -> Files:
    return under("Annotations", voc_annotations(scenes)) | under("JPEGImages", images_of(scenes))


def boxed(scenes: Sequence[Scene], kind: str) -> Files:
    """In the usual layout of one of BOX_FORMATS."""
    return voc(scenes) if kind == "VOC" else {"COCO": coco, "YOLO": yolo}[kind](scenes)


BOX_FORMATS = ["COCO", "YOLO", "VOC"]


def pixels_named(path: str, width: int, height: int) -> tuple[str, tuple[int, ...]]:
    """The file's name and the rectangle in the path of a box's row. The image has this size."""
    file, _, fragment = path.rpartition("#xywh=")
    scales = [width / 100, height / 100] * 2 if fragment.startswith("percent:") else [1.0] * 4
    numbers = map(float, fragment.removeprefix("percent:").partition("&")[0].split(","))
    return PurePosixPath(file).name, tuple(round(each * scale) for each, scale in zip(numbers, scales, strict=True))
