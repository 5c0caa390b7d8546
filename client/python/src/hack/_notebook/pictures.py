"""Thumbnails of training images, as addresses that hold their own bytes."""

import base64
import io
from collections.abc import Iterable

from PIL import Image, ImageOps

from hack._version import Version
from hack.v1 import review_service_pb2 as rpc

THUMBNAILS_AT_ONCE = 256


def thumbnails(version: Version, keys: Iterable[int], side: int) -> dict[int, str]:
    """By key, of the first 256. Each is cut to a square of at most `side` pixels. An embedding has none."""
    wanted = list(dict.fromkeys(keys))[:THUMBNAILS_AT_ONCE]
    if not wanted or not has_pictures(version):
        return {}
    answer = version.daemon.glance(rpc.GetPicturesRequest(model=version.resource, keys=wanted), rpc.GetPicturesResponse)
    return {picture.key: address_of(picture.file, side) for picture in answer.pictures if picture.file}


def has_pictures(version: Version) -> bool:
    return version.message.options.encoder != "mlp"


def address_of(file: bytes, side: int) -> str:
    picture = Image.open(io.BytesIO(file)).convert("RGB")
    side, square = min(side, *picture.size), io.BytesIO()
    ImageOps.fit(picture, (side, side)).save(square, "JPEG", quality=85, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(square.getvalue()).decode()}"
