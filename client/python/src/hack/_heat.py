"""Where an image is odd."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hack.v1 import images_pb2


@dataclass(frozen=True, slots=True, eq=False)
class HeatMap:
    """From a model that was trained with `details=True`. Sizes and places are in the upright image's pixels."""

    # A row for each row of equal cells. 0 is usual, and 1 is where a region reaches its class's threshold.
    values: NDArray[np.float32]
    box: tuple[int, int, int, int]  # round the oddest region: left, top, right and bottom, as Image.crop takes it
    size: tuple[int, int]  # the image's width and height

    def at_pixels(self) -> NDArray[np.float32]:
        """A value for each pixel, to lay over the image or to compare with a mask."""
        return np.array(Image.fromarray(self.values).resize(self.size, Image.Resampling.BILINEAR))


def heat_map_of(message: images_pb2.HeatMap) -> HeatMap | None:
    if not message.values:
        return None
    box = message.oddest_region
    return HeatMap(
        np.array(message.values, np.float32).reshape(message.rows, message.columns),
        (int(box.left), int(box.top), int(box.left + box.width), int(box.top + box.height)),
        (box.frame_width, box.frame_height),
    )
