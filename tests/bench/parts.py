"""The magnetic tiles, split for training and testing, and how well scores tell the defective ones."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.stats import rankdata

TRAINING = 400
TESTING = 120  # good ones, and as many defective
MAP_SIDE = 256  # maps and masks are compared at PatchCore's size


@dataclass(frozen=True)
class Split:
    good: list[Path]
    defective: list[Path]  # none of which is tested
    tested: list[Path]

    def dirty(self) -> list[Path]:
        """As many images, of which a twentieth are defective."""
        count = len(self.good) // 20
        return self.good[count:] + self.defective[:count]


def is_defective(file: Path) -> bool:
    return file.parents[1].name != "MT_Free"


def name_of(file: Path) -> str:
    return f"{file.parents[1].name}_{file.name}"


def shots_of_each_tile(root: Path) -> list[list[Path]]:
    """A tile was shot under up to six exposures, one after another. Files are named expEXPOSURE_num_FRAME."""
    tiles: list[list[Path]] = []
    for folder in sorted(root.glob("MT_*/Imgs")):
        last = 99
        for file in sorted(folder.glob("*.jpg"), key=lambda file: int(file.stem.rpartition("_")[2])):
            if int(file.stem[3]) <= last:
                tiles.append([])
            tiles[-1].append(file)
            last = int(file.stem[3])
    return tiles


def split(root: Path, seed: int, *, by_tile: bool = False, shrink: int = 1) -> Split:
    """At random. Unless it is by tile, most tested tiles have other shots among the training images."""
    random = np.random.default_rng(seed)
    groups = shots_of_each_tile(root)
    if not by_tile:
        groups = [[file] for group in groups for file in group]
    files = [file for place in random.permutation(len(groups)) for file in groups[place]]
    good = [file for file in files if not is_defective(file)]
    defective = [file for file in files if is_defective(file)]
    tested = TESTING // shrink
    return Split(good[: TRAINING // shrink], defective[:-tested], good[-tested:] + defective[-tested:])


def copy_into(folder: Path, files: list[Path]) -> Path:
    (folder / "tile").mkdir(parents=True)
    for file in files:
        shutil.copyfile(file, folder / "tile" / name_of(file))
    return folder


def auroc(scores: np.ndarray, truth: np.ndarray) -> float:
    count = int(truth.sum())
    return float((rankdata(scores)[truth].sum() - count * (count + 1) / 2) / count / (len(truth) - count))


def image_auroc(scores: list[float], files: list[Path]) -> float:
    return auroc(np.array(scores), np.array([is_defective(file) for file in files]))


def pixel_auroc(maps: list[np.ndarray], files: list[Path]) -> float:
    size = (MAP_SIDE, MAP_SIDE)
    heat = [np.array(Image.fromarray(each).resize(size, Image.Resampling.BILINEAR)) for each in maps]
    masks = [np.array(Image.open(file.with_suffix(".png")).convert("L").resize(size)) > 127 for file in files]
    return auroc(np.ravel(heat), np.ravel(masks))
