"""Writes the formats that need a codec: JPEG, WebP, GIF, AVIF, HEIC, JPEG XL and JPEG 2000."""

import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
from picture_scene import (
    HEIGHT,
    ORIENTATIONS,
    PROFILES,
    WIDTH,
    Format,
    Picture,
    bands,
    exif,
    icc,
    indexed,
    inks,
    on_white,
    paint,
    pillow_image,
    quantised,
    saved,
    ycbcr,
)

END_MARKER = b"\xff\xd9"
# Code points of ITU-T H.273, which AVIF, HEIC and JPEG XL use in place of a profile.
SRGB_PRIMARIES, P3_PRIMARIES, SRGB_TRANSFER, BT601_MATRIX = 1, 12, 13, 6


def jpeg_segment(marker, body):
    return struct.pack(">HH", marker, len(body) + 2) + body


def jpeg(mix):
    samples, shown = inks(255) if mix.colour in ("cmyk", "ycck") else paint(mix, 2**mix.bits - 1)
    if mix.process == "lossless":
        space = "RGB" if mix.colour == "rgb" else None
        data = imagecodecs.jpeg8_encode(samples, lossless=True, bitspersample=mix.bits, outcolorspace=space)
    elif mix.colour == "ycck":  # Adobe stores the inks inverted
        data = imagecodecs.jpeg8_encode(255 - samples, 98, colorspace="CMYK", outcolorspace="YCCK", subsampling="444")
    elif mix.bits == 12:
        data = imagecodecs.jpeg8_encode(samples, 98, bitspersample=12, subsampling=mix.chroma.replace(":", ""))
    else:
        options = {
            "progressive": mix.process == "progressive",
            "restart_marker_blocks": 3 * (mix.process == "restarts"),
        }
        options |= {"keep_rgb": True} if mix.chroma == "rgb" else {"subsampling": mix.chroma}
        data = saved(pillow_image(samples, "CMYK" if mix.colour == "cmyk" else None), "JPEG", quality=98, **options)
    notes = jpeg_segment(0xFFE1, exif(mix))
    if mix.profile:
        notes += jpeg_segment(0xFFE2, b"ICC_PROFILE\0\1\1" + icc(mix))
    start = 4 + int.from_bytes(data[4:6])  # past the JFIF or Adobe segment
    endings = {"marker": END_MARKER, "none": b"", "trailer": END_MARKER + b"a camera's own notes"}
    return Picture(data[:start] + notes + data[start:-2] + endings[mix.ending], shown)


def is_jpeg(mix):
    if mix.is_lossy == (mix.process == "lossless") or (mix.chroma != "4:4:4" and mix.colour != "rgb"):
        return False
    if mix.process == "lossless":
        return mix.colour in ("grey", "rgb") and mix.chroma == "4:4:4"
    if mix.bits == 12:
        return mix.process == "baseline" and mix.colour in ("grey", "rgb") and mix.chroma != "rgb"
    return mix.bits == 8 and (mix.colour != "ycck" or mix.process == "baseline")


def webp(mix):
    samples, shown = paint(mix)
    options = {"lossless": not mix.is_lossy, "quality": 98 if mix.is_lossy else 0, "method": 1, "icc_profile": icc(mix)}
    options["exif"] = exif(mix) if mix.orientation > 1 else None
    return Picture(saved(pillow_image(samples), "WEBP", mix.frames, **options), shown)


def gif(mix):
    indices, palette, shown = indexed(mix, mix.count)
    image, clear = pillow_image(indices, "P"), int(indices[0, 0]) if mix.alpha else None
    image.putpalette(palette.tobytes())
    data = saved(image, "GIF", mix.frames, transparency=clear, interlace=mix.interlaced)
    return Picture(data, on_white(shown, indices[..., None] != clear))


def avif(mix):
    samples, shown = paint(mix, 2**mix.bits - 1)
    if mix.writer == "pillow":  # it turns the EXIF orientation into irot and imir boxes
        image, options = pillow_image(samples), {"quality": 98, "speed": 10, "max_threads": 1, "range": mix.levels}
        if mix.alpha == "premultiplied":  # it multiplies them itself
            image = pillow_image(paint(mix.but(alpha="straight"))[0])
        options |= {"subsampling": mix.chroma, "alpha_premultiplied": mix.alpha == "premultiplied"}
        options["exif"] = exif(mix) if mix.orientation > 1 else None
        return Picture(saved(image, "AVIF", mix.frames, icc_profile=icc(mix), **options), shown)
    options = {"bitspersample": mix.bits, "pixelformat": "yuv" + mix.chroma.replace(":", ""), "matrix": BT601_MATRIX}
    if mix.writer == "code points":
        options |= {"primaries": P3_PRIMARIES if mix.profile == "displayp3" else SRGB_PRIMARIES}
        options |= {"transfer": SRGB_TRANSFER}
    else:
        options |= {"iccprofile": icc(mix)}
    return Picture(imagecodecs.avif_encode(samples.squeeze(), 98, speed=10, numthreads=1, **options), shown)


def is_avif(mix):
    if (mix.colour == "grey") != (mix.chroma == "4:0:0"):
        return False
    if mix.writer == "pillow":
        return mix.bits == 8 and (mix.frames == 1 or mix.orientation == 1)  # Pillow crashes on a turned animation
    is_plain = (mix.orientation, mix.frames, mix.levels) == (1, 1, "full") and mix.alpha != "premultiplied"
    return is_plain and (mix.writer == "imagecodecs" or mix.profile in (None, "displayp3"))


def heic(mix):
    samples, shown = paint(mix, 2**mix.bits - 1)
    mode = {"grey": "L", "rgb": "RGB"}[mix.colour] + {None: "", "straight": "A", "premultiplied": "a"}[mix.alpha]
    mode += f";{mix.bits}" if mix.bits > 8 else ""
    file = pillow_heif.from_bytes(mode, (WIDTH, HEIGHT), samples.tobytes())
    if mix.frames > 1:
        file.add_frombytes(mode, (WIDTH, HEIGHT), samples[::-1].tobytes())
    options = {"quality": 90, "chroma": mix.chroma, "exif": exif(mix), "tile_size": 64 * (mix.layout == "grid")}
    options |= {"thumbnails": [32] * (mix.layout == "thumbnail"), "enc_params": {"preset": "ultrafast"}}
    if mix.code_points:
        options |= {"color_primaries": P3_PRIMARIES, "transfer_characteristics": SRGB_TRANSFER}
    elif mix.profile:
        options |= {"icc_profile": icc(mix)}
    file.save(written := io.BytesIO(), **options)
    return Picture(written.getvalue(), shown)


def is_heic(mix):
    if mix.colour == "grey" and (mix.chroma != 420 or mix.alpha == "premultiplied"):
        return False
    return not (mix.layout == "grid" and mix.alpha) and (mix.profile == "displayp3" or not mix.code_points)


def jpeg_xl(mix):
    is_float = isinstance(mix.bits, str)
    samples, shown = paint(mix, 1.0 if is_float else 2**mix.bits - 1)
    samples = samples.astype(mix.bits) if is_float else samples
    options = {"distance": 0.05} if mix.is_lossy else {"lossless": True}
    options |= {"bitspersample": None if is_float else mix.bits, "usecontainer": mix.container, "effort": 2}
    options |= {"transfer": SRGB_TRANSFER, "primaries": "p3" if mix.profile else None}
    frames = np.stack([samples, samples[::-1]]) if mix.frames > 1 else samples.squeeze()
    return Picture(imagecodecs.jpegxl_encode(frames, **options), shown)


def jpeg_xl_from_jpeg(mix):
    """Only by recompressing a JPEG can this encoder be given an orientation or an ICC profile."""
    original = jpeg(mix.but(bits=8, process="baseline", chroma="4:4:4", ending="marker"))
    return Picture(imagecodecs.jpegxl_encode_jpeg(original.data), original.shown)


def box(kind, body):
    return struct.pack(">I", len(body) + 8) + kind + body


def with_jp2_profile(data, profile):
    start = data.index(b"jp2h") - 4
    end = start + int.from_bytes(data[start : start + 4])
    old = data.index(b"colr", start) - 4
    rest = data[old + int.from_bytes(data[old : old + 4]) : end]
    return data[:start] + box(b"jp2h", data[start + 8 : old] + box(b"colr", b"\2\0\0" + profile) + rest) + data[end:]


def jpeg_2000(mix):
    top, flags = 2**mix.bits - 1, ()
    samples, shown = paint(mix, top)
    if mix.colour == "ycbcr":
        samples, shown = ycbcr()
    elif mix.colour == "five bands":
        samples = quantised(bands()[..., :5], top)
    if mix.is_signed:
        samples, flags = np.int16(np.int32(samples) - (top + 1) // 2), ("--range", -(top + 1) // 2, top // 2)
    options = {"bitspersample": mix.bits, "reversible": not mix.is_lossy, "resolutions": 3}
    if mix.container == "high throughput":
        return Picture(imagecodecs.htj2k_encode(samples.squeeze(), tile=(32, 32), **options), shown, flags)
    options |= {"colorspace": {"grey": "gray", "rgb": "srgb", "ycbcr": "sycc"}.get(mix.colour, "unspecified")}
    options |= {"extrasample": 1 if mix.alpha else None, "mct": mix.colour == "rgb"}
    data = imagecodecs.jpeg2k_encode(samples.squeeze(), codecformat=mix.container, planar=False, **options)
    if mix.alpha == "premultiplied":  # the encoder cannot say so: it is type 2 in the last channel's definition
        at = data.index(b"cdef") + 6 * samples.shape[2] + 2
        data = data[:at] + b"\0\2" + data[at + 2 :]
    return Picture(with_jp2_profile(data, icc(mix)) if mix.profile else data, shown, flags)


def is_jpeg_2000(mix):
    if mix.container != "jp2" and (mix.alpha or mix.profile or mix.colour == "ycbcr"):
        return False  # a bare codestream cannot say so
    if mix.is_signed and (mix.bits == 8 or mix.alpha or mix.profile):
        return False
    return mix.colour in ("grey", "rgb") or (not mix.alpha and (mix.colour != "ycbcr" or mix.bits == 8))


NO_YES, GREY_RGB, ALPHAS = [False, True], ["rgb", "grey"], [None, "straight", "premultiplied"]
LOSSY = {"is_lossy": [True]}
JPEG = Format(
    "jpeg",
    jpeg,
    {"colour": [*GREY_RGB, "cmyk", "ycck"], "bits": [8, 12, 16], "is_lossy": [True, False]}
    | {"process": ["baseline", "progressive", "restarts", "lossless"], "chroma": ["4:4:4", "4:2:2", "4:2:0", "rgb"]}
    | {"orientation": ORIENTATIONS, "ending": ["marker", "none", "trailer"]},
    {"profile": PROFILES},
    is_jpeg,
)
FORMATS = [
    JPEG,
    Format(
        "webp",
        webp,
        {"colour": ["rgb"], "is_lossy": NO_YES, "alpha": ALPHAS[:2], "frames": [1, 2], "orientation": ORIENTATIONS},
        {"profile": PROFILES},
    ),
    Format(
        "gif",
        gif,
        {"colour": ["palette"], "count": [256, 16, 2], "alpha": [None, "key"], "interlaced": NO_YES, "frames": [1, 2]},
        {},
    ),
    Format(
        "avif",
        avif,
        {"colour": GREY_RGB, "bits": [8, 10, 12], "alpha": ALPHAS, "chroma": ["4:4:4", "4:2:2", "4:2:0", "4:0:0"]}
        | {"writer": ["imagecodecs", "code points", "pillow"], "orientation": ORIENTATIONS, "frames": [1, 2], **LOSSY},
        {"profile": PROFILES, "levels": ["full", "limited"]},
        is_avif,
    ),
    Format(
        "heic",
        heic,
        {"colour": GREY_RGB, "bits": [8, 10, 12], "alpha": ALPHAS, "layout": ["single", "grid", "thumbnail"]}
        | {"orientation": ORIENTATIONS, **LOSSY},
        {"profile": PROFILES, "code_points": NO_YES, "chroma": [420, 422, 444], "frames": [1, 1, 1, 2]},
        is_heic,
    ),
    Format(
        "jpeg-xl",
        jpeg_xl,
        {"colour": GREY_RGB, "bits": [8, 10, 12, 16, "float16", "float32"], "alpha": ALPHAS[:2], "is_lossy": NO_YES}
        | {"profile": [None, "displayp3"]},
        {"container": NO_YES, "frames": [1, 1, 2]},
    ),
    Format(
        "jpeg-xl-from-jpeg",
        jpeg_xl_from_jpeg,
        {"colour": GREY_RGB, "orientation": ORIENTATIONS, "profile": PROFILES, **LOSSY},
        {},
    ),
    Format(
        "jpeg-2000",
        jpeg_2000,
        {"colour": [*GREY_RGB, "ycbcr", "five bands"], "bits": [8, 12, 16], "alpha": ALPHAS, "is_lossy": NO_YES}
        | {"container": ["jp2", "j2k", "high throughput"], "is_signed": NO_YES},
        {"profile": PROFILES},
        is_jpeg_2000,
    ),
]
