"""Thumbnails of training images, as addresses that hold their own bytes."""

import base64
import io
from collections.abc import Iterable

from PIL import Image, ImageOps

from hack._version import Version
from hack.v1 import review_service_pb2 as rpc

THUMBNAILS_AT_ONCE = 256


def thumbnails(version: Version, keys: Iterable[int], side: int | None = None) -> dict[int, str]:
    """By key, of the first 256. With `side`, each is cut to a square of at most that size. An embedding has none."""
    wanted = list(dict.fromkeys(keys))[:THUMBNAILS_AT_ONCE]
    if not wanted or not has_pictures(version):
        return {}
    answer = version.daemon.glance(rpc.GetPicturesRequest(model=version.resource, keys=wanted), rpc.GetPicturesResponse)
    return {picture.key: address_of(picture.file, side) for picture in answer.pictures if picture.file}


def has_pictures(version: Version) -> bool:
    return version.message.options.encoder != "mlp"


def address_of(file: bytes, side: int | None) -> str:
    picture = Image.open(io.BytesIO(file))
    kind = (picture.format or "").lower()
    if side is not None and min(picture.size) > side:
        ImageOps.fit(picture.convert("RGB"), (side, side)).save(
            smaller := io.BytesIO(), "JPEG", quality=70, optimize=True
        )
        file, kind = smaller.getvalue(), "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(file).decode()}"
