"""One picture, written by other people's encoders in every valid mix of format, depth, layout, alpha and orientation.

HACK_TEST_SEED draws other cases, and HACK_TEST_ROUNDS more of them. HACK_TEST_DECODE_UNDER is a command to run the
decoder under, such as `valgrind --quiet --error-exitcode=99`.
"""

import io
import os
import random
import re
import shlex
import subprocess
from bisect import bisect_left
from collections import defaultdict

import imagecodecs
import numpy as np
import picture_bitmaps
import picture_codecs
import picture_dicom
import picture_tiff
import pillow_heif
import pytest
import tifffile
from conftest import BUILD
from picture_scene import ORIENTATIONS, SEED, bands, between, paint, saved, upright
from PIL import Image

TOOL = BUILD / "tests/bin/hack_decode"
UNDER = shlex.split(os.environ.get("HACK_TEST_DECODE_UNDER", ""))
FORMATS = {
    format.name: format
    for module in (picture_bitmaps, picture_codecs, picture_dicom, picture_tiff)
    for format in module.FORMATS
}
each_format = pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
# Of 255 levels: the largest error in any sample, and the largest mean error.
EXACT, LOSSY = (3, 1), (14, 2.5)
# The only mixes that need not be read, and the word that the reason must have.
MAY_BE_REFUSED = [
    ({"format": "tiff-with-codec", "compression": "png"}, "compress"),
    ({"format": "tiff-with-codec", "compression": "jpeg2000"}, "compress"),
    ({"format": "tiff-with-codec", "compression": "jpegxl"}, "compress"),
    ({"format": "tiff-with-codec", "compression": "jpeg", "colour": "rgb", "sample": 12}, "12 bits"),
]


def run_tool(paths, flags=(), launcher=UNDER):
    lines = "".join(f"{path}\n" for path in paths)
    command = list(map(str, [*launcher, TOOL, *flags]))
    return subprocess.run(command, input=lines, capture_output=True, text=True, timeout=None if UNDER else 300)


@pytest.fixture
def decode(tmp_path):
    """Takes pairs of a file's bytes and the flags for it. Gives each one's pixels, or the reason why it was refused."""

    def decode(files):
        runs, results = defaultdict(list), {}
        paths = [tmp_path / str(number) for number in range(len(files))]
        for path, (data, flags) in zip(paths, files, strict=True):
            path.write_bytes(data)
            runs[flags].append(path)
        for flags, batch in runs.items():
            done = run_tool(batch, flags)
            lines = done.stdout.splitlines()
            assert done.returncode == 0, f"after {len(lines)} files, before {batch[len(lines) :][:1]}: {done.stderr}"
            for path, line in zip(batch, lines, strict=True):
                assert line == "ok" or line.startswith("refused: ")
                results[path] = np.atleast_3d(imagecodecs.imread(f"{path}.png")) if line == "ok" else line
        return [results[path] for path in paths]

    return decode


def is_refused(result):
    return isinstance(result, str)


def is_same(result, other):
    return not is_refused(result) and np.array_equal(result, other)


def fault(mix, shown, result):
    """What is wrong with the result, if anything."""
    if is_refused(result):
        words = [word for options, word in MAY_BE_REFUSED if options.items() <= vars(mix).items()]
        is_by_name = any(word in result for word in words) and not re.search("corrupt|truncated", result)
        return None if is_by_name else result
    expected = 255 * upright(shown, mix.orientation)
    if result.shape[:2] != expected.shape[:2]:
        return f"its shape is {result.shape}, not {expected.shape}"
    errors, (most, mean) = np.abs(result - expected), LOSSY if mix.is_lossy else EXACT
    if errors.max() > most or errors.mean() > mean:
        return f"off by up to {errors.max():.0f} levels, and by {errors.mean():.1f} on average"
    return None


def assert_none(faults):
    """They come in the order of the files in the test's folder."""
    found = [f"file {number}: {text}" for number, text in enumerate(faults) if text]
    if found:
        pytest.fail("\n".join([f"{len(found)} of {len(faults)} are wrong", *found[:40]]), pytrace=False)


def assert_shown(decode, mixes, pictures):
    results = decode([(picture.data, picture.flags) for picture in pictures])
    faults = [fault(mix, it.shown, result) for mix, it, result in zip(mixes, pictures, results, strict=True)]
    assert_none([text and f"{mix}: {text}" for mix, text in zip(mixes, faults, strict=True)])


def some(mixes, count):
    mixes = list(mixes)
    return random.Random(SEED).sample(mixes, min(count, len(mixes)))


def test_the_bounds_would_notice_a_wrong_turn_or_a_profile_left_out():
    for colour, profile in [("grey", "gamma"), ("rgb", "adobergb"), ("rgb", "displayp3")]:
        mix = FORMATS["jpeg"].plainest().but(colour=colour, profile=profile)
        samples, shown = paint(mix)
        assert fault(mix, shown, samples)
        for orientation in ORIENTATIONS:
            faults = [fault(mix.but(orientation=orientation), shown, 255 * upright(shown, it)) for it in ORIENTATIONS]
            assert faults.count(None) == 1


@each_format
def test_every_mix_decodes_to_the_picture(format, decode):
    mixes = list(format.mixes())
    assert_shown(decode, mixes, list(map(format.write, mixes)))


@pytest.mark.parametrize("name", [name for name, it in FORMATS.items() if "srgb" in it.choices("profile")])
def test_an_srgb_profile_changes_nothing(name, decode):
    mixes = some((mix for mix in FORMATS[name].mixes() if mix.profile == "srgb"), 30)
    pictures = [FORMATS[name].write(twin) for mix in mixes for twin in (mix, mix.but(profile=None))]
    results = decode([(picture.data, picture.flags) for picture in pictures])
    assert mixes
    assert [str(mix) for at, mix in enumerate(mixes) if not np.array_equal(*results[2 * at : 2 * at + 2])] == []


def test_a_range_applies_to_every_deep_picture_and_to_no_other(decode):
    deep = {
        "png": {"bits": 16},
        "pnm": {"top": 65535},
        "tiff": {"sample": 12},
        "jpeg": {"bits": 16, "process": "lossless", "is_lossy": False},
        "avif": {"bits": 12},
        "heic": {"bits": 12, "chroma": 444},
        "jpeg-xl": {"bits": 16},
        "jpeg-2000": {"bits": 12},
        "dicom": {"bits": 12},
    }
    mixes = [FORMATS[name].plainest().but(**options) for name, options in deep.items()]
    mixes += [format.plainest() for format in FORMATS.values()]
    pictures = [FORMATS[mix.format].write(mix) for mix in mixes]
    for picture in pictures:
        picture.flags = ("--range", 100, 200)
    for picture, options in zip(pictures, deep.values(), strict=False):
        top = 65535 if {16, 65535} & set(options.values()) else 4095
        picture.flags = ("--range", top // 10, top - top // 10)
        picture.shown = between(picture.shown * top, *picture.flags[1:])
    assert_shown(decode, mixes, pictures)


def test_values_in_a_sensors_units_are_refused_until_a_range_is_given(decode):
    samples = ["int16", "int32", "uint32", "float in units", "double in units"]
    pictures = [picture_tiff.tiff(picture_tiff.TIFF.plainest().but(sample=sample)) for sample in samples]
    pictures += [picture_dicom.dicom(picture_dicom.DICOM.plainest().but(bits=16, is_signed=True, levels="range"))]
    for result in decode([(picture.data, ()) for picture in pictures]):
        assert is_refused(result)
        assert "--range" in result


@each_format
def test_a_file_that_is_cut_short_is_refused(format, decode):
    """Unless it has lost nothing that shows, such as a later page. The plainest mix has nothing of that kind."""
    draws, files, cuts = random.Random(SEED), [], []
    for number, mix in enumerate([format.plainest(), *some(format.mixes(), 12)]):
        picture, whole = format.write(mix), len(files)
        size = len(picture.data)
        ends = [size, draws.randrange(32), draws.randrange(min(size, 200)), *draws.sample(range(size - 8), 5)]
        if number == 0:
            ends = [size, *range(0, 200, 7), *(size * tenths // 10 for tenths in range(1, 10))]
        files += [(picture.data[:end], picture.flags) for end in ends]
        cuts += [(f"{mix}: read from {end} of {size} bytes", whole, number > 0 or end == size) for end in ends]
    results = decode(files)
    assert_none(
        [
            None if is_refused(result) or (may_be_whole and is_same(result, results[whole])) else text
            for result, (text, whole, may_be_whole) in zip(results, cuts, strict=True)
        ]
    )


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}], ids=["baseline", "progressive", "restarts"]
)
def test_a_jpeg_may_lack_its_end_marker_and_nothing_more(options, decode):
    grainy = bands()[:19, :35, :3] * 200 + np.random.default_rng(SEED).uniform(0, 55, (19, 35, 3))
    data = saved(Image.fromarray(np.uint8(grainy)), "JPEG", optimize=True, **options)
    ends = range(12, len(data) - 2)
    *cut, unmarked, whole = decode([(data[:end], ()) for end in [*ends, -2, None]])
    assert is_same(unmarked, whole)
    # A zero after 0xFF only says that no marker begins there, so the picture is whole without it.
    ends = ends[:-1] if data.endswith(b"\xff\0\xff\xd9") else ends
    assert [end for end, it in zip(ends, cut, strict=False) if not (is_refused(it) and "truncated" in it)] == []


def large_file(kind):
    pixels = np.full((3001, 3001, 3), (200, 90, 30), np.uint8)  # 26 MiB
    file, image = io.BytesIO(), Image.fromarray(pixels)
    writers = {
        "jpeg": lambda: image.save(file, "JPEG"),
        "progressive-jpeg": lambda: image.save(file, "JPEG", progressive=True),
        "png": lambda: image.save(file, "PNG", compress_level=1),
        "tiff": lambda: tifffile.imwrite(file, pixels, compression="zstd", rowsperstrip=len(pixels)),
        "webp": lambda: image.save(file, "WEBP", lossless=True, method=0),
        "avif": lambda: image.save(file, "AVIF", speed=10),
        "heic": lambda: pillow_heif.from_pillow(image).save(file, enc_params={"preset": "ultrafast"}),
        "jpeg-xl": lambda: file.write(imagecodecs.jpegxl_encode(pixels, effort=1)),
        "jpeg-2000": lambda: image.save(file, "JPEG2000"),
    }
    writers[kind]()
    return file.getvalue()


def run_within(mebibytes, path):
    return run_tool([path], launcher=["bash", "-c", f'ulimit -c 0 -v {mebibytes * 1024} && exec "$@"', "bash"])


@pytest.fixture(scope="module")
def least_memory(tmp_path_factory):
    """The address space, in MiB, in which the decoder can read a small picture."""
    if UNDER or b"__asan_init" in TOOL.read_bytes():
        pytest.skip("Valgrind and the sanitizers need address space of their own")
    small = tmp_path_factory.mktemp("small") / "picture"
    small.write_bytes(FORMATS["png"].write(FORMATS["png"].plainest()).data)
    return bisect_left(range(8192), True, key=lambda limit: run_within(limit, small).stdout == "ok\n")


@pytest.mark.parametrize(
    "kind", ["jpeg", "progressive-jpeg", "png", "tiff", "webp", "avif", "heic", "jpeg-xl", "jpeg-2000"]
)
def test_a_lack_of_memory_is_given_as_the_reason(kind, least_memory, tmp_path):
    """With more to spare it runs out at a later step, or not at all."""
    (path := tmp_path / "large").write_bytes(large_file(kind))
    for spare in (8, 20, 32, 48, 72):
        done = run_within(least_memory + spare, path)
        assert done.returncode == 0, f"with {spare} MiB to spare: {done.stderr}"
        if done.stdout == "ok\n" and spare > 8:
            break
        assert "memory" in done.stdout, f"with {spare} MiB to spare"
        assert not re.search("corrupt|truncated", done.stdout)
