"""Pictures in a sensor's own units get one range and one choice of bands for the whole data set."""

import json
import os
import re
from dataclasses import dataclass

import imagecodecs
import numpy as np
import pytest
import tifffile
from daemon import run

COUNT = 40
QUICK = ("--epochs", 2)


@dataclass
class Sensor:
    kind: str
    black: float
    white: float
    suffix: str = "tif"

    def record(self, levels):
        """Levels from 0 to 255, or beyond, in its own units."""
        values = self.black + np.float64(levels) * (self.white - self.black) / 255
        return (values if "float" in self.kind else values.round()).astype(self.kind)

    @property
    def flag(self):
        return "--range", f"{self.black},{self.white}"


SENSORS = {
    "12-in-16-png": Sensor("uint16", 0, 4095, "png"),
    "12-in-16-tiff": Sensor("uint16", 0, 4095),
    "floats-to-255": Sensor("float32", 0, 255),
    "thermal-floats": Sensor("float32", 280, 320),
    "thermal-words": Sensor("uint16", 29000, 31000),
    "signed": Sensor("int16", -1000, 3000),
}
THERMAL = ["thermal-floats", "thermal-words"]


@dataclass
class Ranked:
    name: str
    rows: dict  # by the file's name without its suffix
    model: dict
    notices: str

    @property
    def norms(self):
        return {name: float(row["norm"]) for name, row in self.rows.items()}

    def ranks_as(self, other):
        return self.norms == pytest.approx(other.norms, abs=1e-5)


def save(folder, frames, suffix="tif"):
    """`frames` is a list, or has a name for each. A third axis holds bands."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, frame in frames.items() if isinstance(frames, dict) else enumerate(frames):
        if suffix == "png":
            imagecodecs.imwrite(folder / f"{name}.png", frame)
        else:
            photometric = "rgb" if frame.shape[2:] == (3,) else "minisblack"
            tifffile.imwrite(folder / f"{name}.tif", frame, photometric=photometric, planarconfig="contig")
    return folder


def by_name(rows):
    return {row["path"].rpartition("/")[2].partition(".")[0]: row for row in rows}


def numbers_in(text):
    return [float(number.replace(",", "")) for number in re.findall(r"-?\d+(?:,\d{3})*(?:\.\d+)?", text)]


@pytest.fixture(scope="module")
def attempt(server, project):
    """Runs a command that may fail, and keeps all that it prints."""
    return lambda *arguments: run("hackctl", "--server", server, "--project", project, *arguments)


@pytest.fixture(scope="module")
def train(attempt, hackctl):
    def train(*command, name):
        done = attempt(*command, "--name", name, *QUICK)
        assert done.returncode == 0, done.stderr
        rows = by_name(hackctl("ranking", name, "--format", "csv"))
        return Ranked(name, rows, json.loads(attempt("--json", "model", "show", name).stdout), done.stderr)

    return train


@pytest.fixture(scope="module")
def rank(train, tmp_path_factory):
    def rank(folder, *flags):
        out = tmp_path_factory.mktemp("model")
        return train("rank", folder, "--out", out, *flags, name=out.name)

    return rank


@pytest.fixture(scope="module")
def levels(fashion):
    return fashion[1][:COUNT]


@pytest.fixture(scope="module")
def twins(rank, levels, tmp_path_factory):
    return rank(save(tmp_path_factory.mktemp("twins") / "frames", levels))


@pytest.fixture(scope="module")
def cubes(fashion):
    """Frames of five bands, each of which shows another kind of thing."""
    return np.stack([fashion[label][:COUNT] for label in (0, 1, 7, 8, 9)], axis=-1)


def assert_scores_as_ranked(hackctl, ranked, folder, name=None):
    rows = by_name(hackctl("score", name or ranked.name, folder, "--format", "csv"))
    assert {name: float(row["norm"]) for name, row in rows.items()} == pytest.approx(ranked.norms, abs=1e-4)


def assert_survives_export(hackctl, attempt, ranked, folder):
    attempt("model", "export", ranked.name, file := folder.parent / "model.hack").check_returncode()
    attempt("model", "import", file, "--name", name := f"{ranked.name}-imported").check_returncode()
    assert json.loads(attempt("--json", "model", "show", name).stdout)["options"] == ranked.model["options"]
    assert_scores_as_ranked(hackctl, ranked, folder, name)


def assert_fits(ranked, sensor):
    """The range holds the sensor's values, and they fill at least half of it."""
    (low, high), span = ranked.model["options"]["range"], sensor.white - sensor.black
    assert low <= sensor.black + 0.02 * span
    assert high >= sensor.white - 0.05 * span
    assert high - low <= 2 * span


@pytest.mark.parametrize("sensor", SENSORS.values(), ids=SENSORS)
def test_a_data_set_gets_one_range_which_is_stated_and_kept(sensor, rank, levels, hackctl, attempt, tmp_path):
    faint = levels[0] // 4  # scaled alone, it would equal the first, and it would be taken for 10 bits
    frames = dict(enumerate(levels)) | {"faint": faint, "bright": faint * 4}
    folder = save(tmp_path / "frames", {name: sensor.record(it) for name, it in frames.items()}, sensor.suffix)
    ranked = rank(folder)
    assert len(set(ranked.norms.values())) == len(frames)
    assert [name for name, row in ranked.rows.items() if row["duplicate_kind"] == "exact"] == []
    assert_fits(ranked, sensor)
    (notice,) = [line for line in ranked.notices.splitlines() if "--range" in line]
    for end in ranked.model["options"]["range"]:
        assert pytest.approx(end, rel=1e-5) in numbers_in(notice)
    assert rank(folder, "--range", ",".join(map(str, ranked.model["options"]["range"]))).ranks_as(ranked)
    assert_scores_as_ranked(hackctl, ranked, folder)
    assert_survives_export(hackctl, attempt, ranked, folder)


def test_eight_bit_pictures_need_no_range(twins):
    assert not twins.model["options"].get("range")
    assert not twins.model["options"].get("bands")
    assert not re.search("--range|--bands|page", twins.notices)


@pytest.mark.parametrize("name", THERMAL)
def test_a_frame_that_is_too_hot_stands_out(name, rank, levels, hackctl, tmp_path):
    """It differs from a good frame only by its warmth, which scaling each file alone would remove."""
    sensor, cool = SENSORS[name], np.float64(levels) / 2
    frames = dict(enumerate(cool[2:])) | {"hot": cool[0] + 100}
    ranked = rank(save(tmp_path / "frames", {name: sensor.record(it) for name, it in frames.items()}))
    assert max(ranked.norms, key=ranked.norms.get) == "hot"
    assert ranked.rows["hot"]["findings"]
    new = save(tmp_path / "new", {"good": sensor.record(cool[1]), "hot": sensor.record(cool[1] + 100)})
    scored = by_name(hackctl("score", ranked.name, new, "--best-class", "--format", "csv"))
    assert float(scored["hot"]["norm"]) > float(scored["good"]["norm"])
    assert (scored["hot"]["outlier"], scored["good"]["outlier"]) == ("true", "false")


@pytest.mark.parametrize("given", [False, True], ids=["chosen", "given"])
@pytest.mark.parametrize("name", THERMAL)
def test_two_frames_far_past_the_range_are_not_exact_copies(name, given, rank, levels, tmp_path):
    sensor = SENSORS[name]
    frames = dict(enumerate(levels[2:])) | {"fire": levels[0] + 4000.0, "blaze": levels[1] + 4000.0}
    folder = save(tmp_path / "frames", {name: sensor.record(it) for name, it in frames.items()})
    ranked = rank(folder, *(sensor.flag if given else ()))
    assert_fits(ranked, sensor)
    for hot in ("fire", "blaze"):
        assert ranked.rows[hot]["duplicate_kind"] != "exact"
        assert ranked.rows[hot]["findings"]


@pytest.mark.parametrize(
    ("name", "huge"),
    [("thermal-floats", 1e30), ("floats-to-255", -1e9), ("thermal-words", 65535), ("12-in-16-tiff", 65535)],
)
def test_one_frame_of_huge_values_does_not_spoil_the_range(name, huge, rank, levels, tmp_path):
    sensor = SENSORS[name]
    frames = dict(enumerate(sensor.record(levels))) | {"huge": (levels[0] / 255 * huge).astype(sensor.kind)}
    ranked = rank(save(tmp_path / "frames", frames))
    assert_fits(ranked, sensor)
    assert len(set(ranked.norms.values())) == len(frames)


@pytest.mark.parametrize("sensor", [*SENSORS.values(), Sensor("float64", -0.75, -0.25)], ids=[*SENSORS, "negative"])
def test_a_given_range_ranks_a_data_set_as_its_twins(sensor, rank, levels, twins, tmp_path):
    ranked = rank(save(tmp_path / "frames", sensor.record(levels), sensor.suffix), *sensor.flag)
    assert ranked.model["options"]["range"] == [sensor.black, sensor.white]
    assert ranked.ranks_as(twins)


@pytest.mark.parametrize("sensor", [Sensor("uint8", 0, 255), SENSORS["signed"]], ids=["bytes", "signed"])
@pytest.mark.parametrize("bands", [[4, 3, 2], [2]], ids=["three", "one"])
def test_given_bands_rank_a_data_set_as_its_twins(bands, sensor, rank, cubes, hackctl, attempt, tmp_path):
    folder, encoder = save(tmp_path / "cubes/frames", sensor.record(cubes)), ("--encoder", "lenet")
    ranked = rank(folder, "--bands", ",".join(map(str, bands)), *sensor.flag, *encoder)
    assert ranked.model["options"]["bands"] == bands
    assert ranked.ranks_as(rank(save(tmp_path / "frames", cubes[..., np.array(bands) - 1].squeeze()), *encoder))
    assert_scores_as_ranked(hackctl, ranked, folder)
    assert_survives_export(hackctl, attempt, ranked, folder)


def test_a_fourth_band_that_its_writer_called_alpha_is_pointed_out_and_can_be_picked(rank, cubes, tmp_path):
    (folder := tmp_path / "cubes/frames").mkdir(parents=True)
    for number, cube in enumerate(cubes[..., :4]):
        tifffile.imwrite(
            folder / f"{number}.tif", np.uint16(cube) * 257, photometric="rgb", extrasamples=["unassalpha"]
        )
    assert "give --bands 1,2,3" in rank(folder, "--encoder", "lenet").notices
    twins = rank(save(tmp_path / "frames", cubes[..., [3, 2, 1]]), "--encoder", "lenet")
    assert rank(folder, "--bands", "4,3,2", "--encoder", "lenet").ranks_as(twins)


def test_a_range_that_flattens_many_frames_is_pointed_out(rank, levels, tmp_path):
    frames = [np.float32(frame) * (1e6 if number % 2 else 1) for number, frame in enumerate(levels)]
    assert "use very little of that range" in rank(save(tmp_path / "frames", frames)).notices


def test_the_range_is_chosen_from_the_given_band_alone(rank, cubes, tmp_path):
    sensor = SENSORS["thermal-words"]
    frames = np.uint16(cubes) * 257
    frames[..., 1] = sensor.record(cubes[..., 1])
    assert_fits(rank(save(tmp_path / "frames", frames), "--bands", 2), sensor)


def test_a_file_with_too_few_bands_is_skipped_for_that(rank, cubes, hackctl, tmp_path):
    folder = save(tmp_path / "frames", dict(enumerate(cubes)) | {"few": cubes[0, ..., :3]})
    ranked = rank(folder, "--bands", "4,3,2", "--encoder", "lenet")
    assert len(ranked.rows) == COUNT
    (skipped,) = ranked.model["skipped_files"]
    assert skipped["path"] == "few.tif"
    scored = by_name(hackctl("score", ranked.name, folder, "--format", "csv"))
    for reason in (skipped["reason"], scored["few"]["error"]):
        assert "band" in reason
        assert not re.search("corrupt|truncated", reason)


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--range", value) for value in ("5", "1,2,3", "9,1", "4,4", "a,b", "0,inf", "nan,1", "1,", "1,2x")]
    + [("--bands", value) for value in ("0", "-1", "1,2", "1,2,3,4", "red", "1.5", "1,0,2", "99999999999")],
)
def test_a_bad_value_is_refused_with_its_flags_name(flag, value, attempt, twins):
    done = attempt("train", twins.name, "--name", "refused", flag, value, *QUICK)
    assert done.returncode in (1, 2)
    assert re.fullmatch(f"error: .*{flag.lstrip('-')}.*\n", done.stderr)


@pytest.mark.parametrize("encoder", ["lenet", "resnet18"])
def test_other_options_do_not_reuse_cached_features(encoder, rank, train, cubes, hackctl, tmp_path):
    is_here = encoder == "lenet" or run("hackd", "fetch", encoder, env={"HF_HUB_OFFLINE": "1"}).returncode == 0
    if not (is_here or os.environ.get("CI")):
        pytest.skip(f"the weights of {encoder} have not been fetched")
    flags, cubes = ("--encoder", encoder, "--size", 32), cubes[:12]
    folder = save(tmp_path / "frames", np.uint16(cubes) * 3 + 1000)
    first = rank(folder, *flags, "--bands", 1, "--range", "1000,1765")
    # A third of the range makes each level three.
    for band, high, expected in [(1, 1255, np.uint16(cubes[..., 0]) * 3), (2, 1765, cubes[..., 1])]:
        options = ("--bands", band, "--range", f"1000,{high}")
        again = train("train", first.name, *flags, *options, name=f"{first.name}-{band}")
        assert not again.ranks_as(first)
        assert again.ranks_as(rank(save(tmp_path / f"{band}/frames", np.uint8(expected.clip(0, 255))), *flags))
        assert_scores_as_ranked(hackctl, again, folder)
    assert_scores_as_ranked(hackctl, first, folder)


def test_the_job_says_that_the_first_of_several_pages_is_used(rank, levels, twins, fashion, tmp_path):
    folder = save(tmp_path / "frames", levels)
    tifffile.imwrite(folder / "0.tif", np.stack([levels[0], *fashion[7][:2]]), photometric="minisblack")
    ranked = rank(folder)
    assert any("page" in line and "first" in line for line in ranked.notices.splitlines())
    assert ranked.ranks_as(twins)
