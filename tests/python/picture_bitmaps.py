"""Packs PNG, BMP and PNM by hand, since no library writes all of their variants."""

import itertools
import struct
import zlib

import numpy as np
from picture_scene import (
    HEIGHT,
    ORIENTATIONS,
    PROFILES,
    WIDTH,
    Format,
    Picture,
    colours,
    exif,
    icc,
    in_srgb,
    indexed,
    on_white,
    opacity,
    paint,
    quantised,
)

# The first row and column of each pass of an interlaced PNG, and its steps.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
# Bits a pixel, and the masks of red, green, blue and alpha.
BIT_FIELDS = {
    "bgr": (24, 0xFF0000, 0xFF00, 0xFF, 0),
    "555": (16, 0x7C00, 0x3E0, 0x1F, 0),
    "565": (16, 0xF800, 0x7E0, 0x1F, 0),
    "1555": (16, 0x7C00, 0x3E0, 0x1F, 0x8000),
    "4444": (16, 0xF00, 0xF0, 0xF, 0xF000),
    "bgrx": (32, 0xFF0000, 0xFF00, 0xFF, 0),
    "rgbx": (32, 0xFF, 0xFF00, 0xFF0000, 0),
    "xbgr": (32, 0xFF000000, 0xFF0000, 0xFF00, 0),
    "bgra": (32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000),
    "abgr": (32, 0xFF000000, 0xFF0000, 0xFF00, 0xFF),
    "10-10-10": (32, 0x3FF00000, 0xFFC00, 0x3FF, 0),
}
CORE_HEADER, INFO_HEADER, V5_HEADER = 12, 40, 124


def packed_rows(samples, bits):
    """Each row's bytes, most significant bit first."""
    rows = samples.reshape(len(samples), -1)
    if bits >= 8:
        return rows.astype(f">u{bits // 8}").view(np.uint8)
    return np.packbits(np.unpackbits(np.uint8(rows)[..., None], axis=2)[..., -bits:].reshape(len(rows), -1), axis=1)


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png_samples(mix):
    """The samples, what they show, and the chunks that say how."""
    if mix.colour == "palette":
        indices, palette, shown = indexed(mix, 2**mix.bits)
        chunks = png_chunk(b"PLTE", palette.tobytes())
        if mix.alpha:  # the last colours have no entry, and are opaque
            alphas = np.linspace(0, 400, len(palette)).clip(0, 255).astype(np.uint8)
            chunks += png_chunk(b"tRNS", alphas[alphas < 255].tobytes())
            shown = on_white(shown, alphas[indices, None] / 255)
        return indices, shown, chunks
    if mix.alpha != "key":
        return *paint(mix, 2**mix.bits - 1), b""
    samples, shown = paint(mix.but(alpha=None), 2**mix.bits - 1)
    samples[:5, :9] = key = samples[9, 9].copy()
    is_opaque = (samples != key).any(axis=2, keepdims=True)
    return samples, on_white(shown, is_opaque), png_chunk(b"tRNS", key.astype(">u2").tobytes())


def png(mix):
    samples, shown, chunks = png_samples(mix)
    stream = b""
    for top, left, down, across in ADAM7 if mix.interlaced else [(0, 0, 1, 1)]:
        rows = packed_rows(samples[top::down, left::across], mix.bits)
        stream += np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1).tobytes()  # the filter "Up"
    kind = {"grey": 0, "rgb": 2, "palette": 3}[mix.colour] + 4 * (mix.alpha == "straight")
    head = png_chunk(b"IHDR", struct.pack(">IIBBBBB", WIDTH, HEIGHT, mix.bits, kind, 0, 0, mix.interlaced))
    if mix.profile:
        head += png_chunk(b"iCCP", b"profile\0\0" + zlib.compress(icc(mix), 0))
    stream = zlib.compress(stream, 1)
    body = [png_chunk(b"IDAT", stream[:50]) + png_chunk(b"IDAT", stream[50:])]
    if mix.orientation > 1:
        body.insert(mix.exif_last, png_chunk(b"eXIf", exif(mix)[6:]))
    return Picture(b"\x89PNG\r\n\x1a\n" + head + chunks + b"".join(body) + png_chunk(b"IEND", b""), shown)


def is_png(mix):
    if mix.colour == "palette":
        return mix.bits <= 8 and mix.alpha != "straight"
    return mix.bits >= 8 or (mix.colour == "grey" and mix.alpha != "straight")


def bmp_runs(indices, bits):
    """Each row has five literal pixels, and then runs."""
    stream = b""
    for row in indices:
        stream += b"\0\5" + packed_rows(row[None, :5], bits).tobytes() + b"\0"
        for index, run in itertools.groupby(row[5:]):
            stream += bytes([len(list(run)), index * (17 if bits == 4 else 1)])
        stream += b"\0\0"
    return stream[:-1] + b"\1"


def bmp_fields(mix):
    """Each row's bytes, and what they show."""
    bits, *masks = BIT_FIELDS[mix.pixel]
    words, planes = 0, []
    for mask, plane in zip(masks, np.dstack([colours(mix), opacity()]).transpose(2, 0, 1), strict=True):
        if mask:
            unit = mask & -mask
            levels = np.uint32(quantised(plane, mask // unit))
            words += levels * unit
            planes.append(levels / (mask // unit))
    rows = words.astype("<u4")[..., None].view(np.uint8)[..., : bits // 8].reshape(HEIGHT, -1)
    shown = in_srgb(np.dstack(planes[:3]), mix.profile)
    return rows, on_white(shown, planes[3][..., None]) if masks[3] else shown


def bmp(mix):
    bits, *masks = BIT_FIELDS.get(mix.pixel) or (mix.pixel, 0, 0, 0, 0)
    step, table = 1 if mix.top_down else -1, b""
    if mix.colour == "palette":
        count = 200 if bits == 8 and mix.header != CORE_HEADER else 2**bits
        indices, palette, shown = indexed(mix, count)
        rows = packed_rows(indices, bits)
        table = np.pad(palette[:, ::-1], [(0, 0), (0, int(mix.header != CORE_HEADER))]).tobytes()
    else:
        count, (rows, shown) = 0, bmp_fields(mix)
    pixels = np.pad(rows[::step], [(0, 0), (0, -rows.shape[1] % 4)]).tobytes()
    if mix.coding == "runs":
        pixels = bmp_runs(indices[::step], bits)
    coding = {"plain": 0, "runs": 1 if bits == 8 else 2, "fields": 3}[mix.coding]
    profile = icc(mix) or b""
    head = struct.pack("<IiiHHIIiiII", mix.header, WIDTH, -step * HEIGHT, 1, bits, coding, len(pixels), 0, 0, count, 0)
    head += struct.pack("<4I", *(masks if mix.coding == "fields" else [0] * 4))
    head += struct.pack("<4s48xI", b"DEBM" if profile else b"BGRs", 4)
    head += struct.pack("<III", V5_HEADER + len(table) + len(pixels) if profile else 0, len(profile), 0)
    head = head[: max(mix.header, INFO_HEADER + 12 * (mix.coding == "fields"))]  # three masks follow a short header
    if mix.header == CORE_HEADER:
        head = struct.pack("<IHHHH", CORE_HEADER, WIDTH, HEIGHT, 1, bits)
    start = 14 + len(head) + len(table)
    rest = head + table + pixels + profile
    return Picture(b"BM" + struct.pack("<III", 14 + len(rest), 0, start) + rest, shown)


def is_bmp(mix):
    if (mix.colour == "rgb") != (mix.pixel in BIT_FIELDS) or (mix.profile and mix.header != V5_HEADER):
        return False
    if mix.header == CORE_HEADER:
        return mix.pixel in (1, 4, 8, "bgr") and mix.coding == "plain" and not mix.top_down
    if mix.coding == "runs":
        return mix.pixel in (4, 8) and not mix.top_down
    if mix.coding == "plain":
        return mix.pixel in (1, 4, 8, "555", "bgr", "bgrx")
    return mix.colour == "rgb" and mix.pixel != "bgr" and (mix.header > INFO_HEADER or not BIT_FIELDS[mix.pixel][4])


def pnm(mix):
    is_bitmap = mix.colour == "bitmap"
    samples, shown = paint(mix.but(colour="grey") if is_bitmap else mix, mix.top)
    samples = 1 - samples if is_bitmap else samples
    number = {"bitmap": 1, "grey": 2, "rgb": 3}[mix.colour] + 3 * (not mix.is_text)
    fields = [f"P{number}", WIDTH, HEIGHT, *([] if is_bitmap else [mix.top])]
    head = mix.separator.join(map(str, fields)) + "\n"
    if mix.is_text:
        gap = "" if is_bitmap and mix.separator == " " else " "
        lines = [gap.join(map(str, row)) + "\n" for row in samples.reshape(HEIGHT, -1).tolist()]
        return Picture((head + "".join(lines)).encode(), shown)
    return Picture(head.encode() + packed_rows(samples, 1 if is_bitmap else 8 * samples.itemsize).tobytes(), shown)


FORMATS = [
    Format(
        "png",
        png,
        {"colour": ["rgb", "grey", "palette"], "bits": [8, 1, 2, 4, 16], "alpha": [None, "key", "straight"]}
        | {"interlaced": [False, True], "orientation": ORIENTATIONS},
        {"profile": PROFILES, "exif_last": [False, True]},
        is_png,
    ),
    Format(
        "bmp",
        bmp,
        {"colour": ["rgb", "palette"], "pixel": [*BIT_FIELDS, 1, 4, 8], "coding": ["plain", "runs", "fields"]}
        | {"header": [INFO_HEADER, CORE_HEADER, 56, 108, V5_HEADER], "top_down": [False, True]},
        {"profile": PROFILES},
        is_bmp,
    ),
    Format(
        "pnm",
        pnm,
        {"colour": ["rgb", "grey", "bitmap"], "top": [255, 1, 15, 100, 256, 1000, 1023, 4095, 16383, 65535]}
        | {"is_text": [False, True], "separator": ["\n", " ", "\r\n# 12 is in a comment\n\t"]},
        {},
        lambda mix: mix.colour != "bitmap" or mix.top == 1,
    ),
]
