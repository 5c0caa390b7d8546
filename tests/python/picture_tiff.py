"""Writes TIFF: with tifffile, and with Pillow for the compressions that only libtiff has."""

import io

import numpy as np
import tifffile
from picture_scene import (
    ORIENTATIONS,
    PROFILES,
    Format,
    Picture,
    bands,
    between,
    icc,
    indexed,
    inks,
    on_white,
    opacity,
    paint,
    pillow_image,
    quantised,
    saved,
    ycbcr,
)

ORIENTATION_TAG, FILL_ORDER_TAG, PHOTOMETRIC_TAG, ROWS_PER_STRIP_TAG = 274, 266, 262, 278
# Samples that fill their bits, or that run from 0 to 1.
FULL_SAMPLES = [8, 1, 2, 4, 10, 12, 14, 16, "float16", "float32", "float64"]
# Samples that do not: their type, black and white, and whether the decoder has to be told those.
SENSOR_SAMPLES = {
    "10 in 16": ("uint16", 0, 1023, False),
    "12 in 16": ("uint16", 0, 4095, False),
    "float to 255": ("float32", 0, 255, False),
    "int8": ("int8", -110, 110, True),
    "thermal": ("uint16", 29000, 31000, True),
    "int16": ("int16", -2000, 6000, True),
    "int32": ("int32", -100_000, 900_000, True),
    "uint32": ("uint32", 1_000_000_000, 4_000_000_000, True),
    "float in units": ("float32", -2000, 6000, True),
    "double in units": ("float64", -2000, 6000, True),
}
PHOTOMETRICS = {"grey": "minisblack", "inverted": "miniswhite", "cmyk": "separated"}
LAYOUTS = {"strip": {"rowsperstrip": 1000}, "strips": {"rowsperstrip": 16}, "tiles": {"tile": (16, 32)}}
STREAM_COMPRESSIONS = [None, "lzw", "adobe_deflate", "deflate", "packbits", "zstd", "lzma"]


def top_of(mix):
    return 2**mix.sample - 1 if isinstance(mix.sample, int) else 1.0


def samples_of(mix):
    """The colour bands, the extra ones and then alpha, and what they show."""
    top, grey_or_rgb = top_of(mix), mix.but(colour="rgb" if mix.colour == "rgb" else "grey")
    if mix.colour == "ycbcr":
        return ycbcr()
    if mix.colour == "cmyk":
        samples, shown = inks(top)
        if mix.alpha:
            return np.dstack([samples, quantised(opacity(), top)]), on_white(shown, opacity())
        return samples, shown
    samples, shown = paint(grey_or_rgb, top)
    count = shown.shape[2]
    if mix.colour == "inverted":
        samples = np.dstack([top - samples[..., :1], samples[..., 1:]])
    extra = bands()[..., count : count + mix.extra_bands]
    extra = extra if isinstance(top, float) else quantised(extra, top)
    samples = np.dstack([samples[..., :count], extra, samples[..., count:]])
    if mix.bands or (mix.colour == "grey" and mix.extra_bands >= 2):
        shown = samples[..., np.array(mix.bands or (1, 2, 3)) - 1] / top
        shown = on_white(shown, samples[..., -1:] / top) if mix.alpha else shown
    return samples, shown


def tiff(mix):
    options, flags = dict(LAYOUTS[mix.layout]), ("--bands", ",".join(map(str, mix.bands))) if mix.bands else ()
    if mix.colour == "palette":
        indices, palette, shown = indexed(mix, 2**mix.sample)
        samples, colour_map = indices[..., None], np.uint16(palette.T) * 257
        options["colormap"] = np.resize(colour_map, (3, 256))  # tifffile takes no other size
    else:
        samples, shown = samples_of(mix)
    if mix.sample in SENSOR_SAMPLES:
        kind, low, high, must_tell = SENSOR_SAMPLES[mix.sample]
        if must_tell:  # some values lie outside the range
            samples = 1.1 * samples - 0.05
            flags += ("--range", low, high)
        samples = (low + samples * (high - low)).round().astype(kind)
        chosen = mix.bands or range(1, shown.shape[2] + 1)
        shown = between(samples[..., np.array(chosen) - 1], low, high)
        shown = 1 - shown if mix.colour == "inverted" else shown
    elif isinstance(mix.sample, str):
        samples = samples.astype(mix.sample)
    elif mix.sample == 1:
        samples = samples.astype(bool)
    else:
        options["bitspersample"] = mix.sample
    alphas = {None: [], "straight": ["unassalpha"], "premultiplied": ["assocalpha"]}[mix.alpha]
    options |= {"extrasamples": ["unspecified"] * mix.extra_bands + alphas or None, "metadata": None}
    options |= {"photometric": PHOTOMETRICS.get(mix.colour, mix.colour), "iccprofile": icc(mix), "maxworkers": 1}
    options |= {"compression": mix.compression, "predictor": mix.predictor}
    options |= {"extratags": [(ORIENTATION_TAG, "H", 1, mix.orientation, False)]}
    if mix.compression == "jpeg":
        options |= {"compressionargs": {"level": 98}}
    # The black that tifffile pads a tile with would bleed into subsampled colour.
    if mix.colour == "ycbcr" or (mix.compression, mix.layout, mix.colour) == ("jpeg", "tiles", "rgb"):
        options |= {"subsampling": (1, 1)}
    if samples.shape[2] > 1:
        options["planarconfig"] = "separate" if mix.planar else "contig"
    with tifffile.TiffWriter(file := io.BytesIO(), bigtiff=mix.big, byteorder=mix.byte_order) as writer:
        for page in [samples, samples[::-1, ::-1], samples[:20]][: mix.frames]:
            writer.write((page.transpose(2, 0, 1) if mix.planar else page).squeeze(), **options)
    if mix.colour == "palette":
        file.seek(0)
        tifffile.TiffFile(file).pages.first.tags["ColorMap"].overwrite(colour_map.ravel().tolist())
    return Picture(file.getvalue(), shown, flags)


def is_tiff(mix):
    is_whole_bytes = mix.sample not in (1, 2, 4, 10, 12, 14)
    count = {"rgb": 3, "ycbcr": 3, "cmyk": 4}.get(mix.colour, 1) + mix.extra_bands
    samples = {"palette": (2, 4, 8), "cmyk": (8, 16), "ycbcr": (8,)}.get(mix.colour)
    return not (
        (samples and mix.sample not in samples)
        or (mix.planar and count == 1 and not mix.alpha)
        or (mix.extra_bands and (mix.colour not in ("grey", "rgb") or mix.sample in (1, 2, 4)))
        or (mix.sample == 1 and count > 1)
        or (mix.alpha and (mix.sample not in FULL_SAMPLES or mix.sample == 1 or mix.colour in ("palette", "ycbcr")))
        or (mix.alpha == "premultiplied" and (mix.colour not in ("grey", "rgb") or mix.extra_bands))
        or (mix.profile and (mix.sample not in FULL_SAMPLES or mix.bands or (mix.colour == "grey" and count > 2)))
        or (mix.bands and (max(mix.bands) > count or not mix.extra_bands))
        or (mix.compression and not is_whole_bytes and mix.sample != 1)  # tifffile cannot
        or (mix.predictor and (not is_whole_bytes or mix.compression in (None, "packbits")))
    )


def is_tiff_with_codec(mix):
    if mix.is_lossy != (mix.compression == "jpeg") or (mix.planar and mix.colour == "grey"):
        return False
    if mix.compression == "jpeg":
        return mix.sample in (8, 12) and not mix.alpha and not mix.planar
    if mix.compression == "webp":
        return mix.sample == 8 and mix.colour == "rgb" and not mix.planar
    if mix.compression == "lerc" and mix.byte_order == ">":  # tifffile cannot read back what it writes
        return False
    return mix.sample != 12 and not (mix.planar and mix.compression != "lerc")


def tiff_by_libtiff(mix):
    tags = {ORIENTATION_TAG: mix.orientation, ROWS_PER_STRIP_TAG: 16}
    if mix.colour == "cmyk":
        samples, shown = inks(255)
        image = pillow_image(samples, "CMYK")
    elif mix.colour == "ycbcr":
        samples, shown = ycbcr()
        image = pillow_image(samples, "YCbCr")
    elif mix.colour in ("bitmap", "fax"):
        samples, shown = paint(mix.but(colour="grey"), 1)
        image = pillow_image(samples.astype(bool))
        tags |= {PHOTOMETRIC_TAG: 0, FILL_ORDER_TAG: 2} if mix.colour == "fax" else {}
    else:
        samples, shown = paint(mix)
        image = pillow_image(samples)
    quality = 98 if mix.is_lossy else None
    return Picture(saved(image, "TIFF", compression=mix.compression, quality=quality, tiffinfo=tags), shown)


def is_tiff_by_libtiff(mix):
    return mix.is_lossy == (mix.compression == "jpeg") == (mix.colour not in ("bitmap", "fax"))


NO_YES = [False, True]
FILE_OPTIONS = {"orientation": ORIENTATIONS, "byte_order": ["<", ">"], "big": NO_YES, "frames": [1, 1, 3]}
TIFF = Format(
    "tiff",
    tiff,
    {"colour": ["rgb", "grey", "inverted", "palette", "cmyk", "ycbcr"], "sample": [*FULL_SAMPLES, *SENSOR_SAMPLES]}
    | {"alpha": [None, "straight", "premultiplied"], "extra_bands": [0, 1, 2, 4], "planar": NO_YES}
    | {"layout": list(LAYOUTS)},
    FILE_OPTIONS
    | {"compression": STREAM_COMPRESSIONS, "predictor": NO_YES, "bands": [None, None, (4, 3, 2), (2,)]}
    | {"profile": PROFILES},
    is_tiff,
)
FORMATS = [
    TIFF,
    Format(
        "tiff-with-codec",
        lambda mix: tiff(mix.but(extra_bands=0, bands=None, predictor=False)),
        {"colour": ["rgb", "grey"], "sample": [8, 12, 16], "alpha": [None, "straight"], "is_lossy": [True, False]}
        | {"compression": ["jpeg", "webp", "lerc", "png", "jpeg2000", "jpegxl"], "planar": NO_YES}
        | {"layout": list(LAYOUTS)},
        FILE_OPTIONS | {"profile": PROFILES},
        is_tiff_with_codec,
    ),
    Format(
        "tiff-by-libtiff",
        tiff_by_libtiff,
        {"colour": ["rgb", "grey", "cmyk", "ycbcr", "bitmap", "fax"], "is_lossy": [True, False]}
        | {"compression": ["jpeg", "group3", "group4", "tiff_ccitt"], "orientation": ORIENTATIONS},
        {},
        is_tiff_by_libtiff,
    ),
]
