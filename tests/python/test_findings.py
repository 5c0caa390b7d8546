"""What the default recipe finds, from generated pictures and embeddings to the ranking and to `score`."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import hack

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")
QUICK = {"epochs": 4, "progress": False}
SIDE = 192
SHAPES = ["disc", "post", "beam"]
WIDTH = 48


def picture(shape, random):
    """A light shape on a grainy, mottled ground."""
    ground = Image.fromarray(random.integers(60, 110, (6, 6), dtype=np.uint8)).resize((SIDE, SIDE), Image.BICUBIC)
    x, y, size = *random.normal(SIDE / 2, 3, 2), random.uniform(44, 56)
    wide, tall = {"disc": (1, 1), "post": (0.3, 1.6), "beam": (1.6, 0.3), "dot": (0.3, 0.3)}[shape]
    draw = ImageDraw.Draw(ground)
    (draw.ellipse if shape == "disc" else draw.rectangle)(
        (x - wide * size, y - tall * size, x + wide * size, y + tall * size), int(random.integers(190, 220))
    )
    return Image.fromarray((np.asarray(ground) + random.normal(0, 10, (SIDE, SIDE))).clip(0, 255).astype(np.uint8))


def faulty(random):
    """For each finding, a picture that deserves it when it is filed under "disc"."""
    return {
        "off-topic": picture("post", random).point(lambda level: 255 - level),
        "mislabelled": picture("beam", random),
        "blurry": picture("disc", random).filter(ImageFilter.GaussianBlur(6)),
        "dark": picture("disc", random).point(lambda level: level // 12),
        "overexposed": picture("disc", random).point(lambda level: min(255, level + 175)),
        "blank": Image.new("L", (SIDE, SIDE), int(random.integers(100, 160))),
        "tiny": picture("disc", random).reduce(10),
    }


def save(folder, pictures):
    for name, image in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(folder / f"{name}.png")
    return folder


def words(row):
    return set((row.findings or "").split())


def in_order(rows):
    return sorted(rows, key=lambda row: int(row.path))


def share(rows, holds):
    return np.mean([bool(holds(row)) for row in rows])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    random = np.random.default_rng(0)
    pictures = {f"{shape}/{index}": picture(shape, random) for shape in SHAPES for index in range(60)}
    pictures |= {f"disc/{finding}": image for finding, image in faulty(random).items()}
    pictures["disc/copy"] = pictures["disc/0"].resize((150, 150), Image.LANCZOS)
    return save(tmp_path_factory.mktemp("shapes"), pictures)


@pytest.fixture(scope="module")
def shapes(client, folder):
    return client.rank(folder, name="shapes", encoder="lenet", **QUICK)


def test_each_faulty_picture_gets_its_finding_and_the_others_get_none(shapes):
    rows = {row.path: row for row in shapes.ranking()}
    expected = {f"disc/{finding}.png": finding for finding in [*faulty(np.random.default_rng(0)), "copy"]}
    assert {path: row.findings for path, row in rows.items() if row.findings} == expected
    assert rows["disc/mislabelled.png"].suggested_class == "beam"
    assert rows["disc/mislabelled.png"].suggestion_margin > 1
    assert min(rows.values(), key=lambda row: row.label_quality).path == "disc/mislabelled.png"
    assert rows["disc/off-topic.png"].outlier
    assert rows["disc/copy.png"].duplicate_of == "disc/0.png"


def test_a_training_picture_scores_as_it_ranked(shapes, folder):
    ranked = {row.path: row for row in shapes.ranking()}
    for row in shapes.score(folder):
        before = ranked[row.path]
        assert (row.norm, row.label_quality) == pytest.approx((before.norm, before.label_quality), abs=1e-4)
        assert words(row) == words(before) | {"copy"}


def test_a_new_picture_gets_its_finding_and_a_leak_names_its_original(shapes, folder, tmp_path):
    random = np.random.default_rng(1)
    leak = Image.open(folder / "disc/7.png").resize((120, 120), Image.LANCZOS)
    pictures = faulty(random) | {"copy": leak, "none": picture("disc", random)}
    rows = {
        row.path: row for row in shapes.score(save(tmp_path, {f"disc/{name}": it for name, it in pictures.items()}))
    }
    assert {path: row.findings or "none" for path, row in rows.items()} == {
        f"disc/{name}.png": name for name in pictures
    }
    original = next(row for row in shapes.ranking() if row.path == "disc/7.png")
    assert rows["disc/copy.png"].duplicate_of == original.path
    assert rows["disc/copy.png"].norm == pytest.approx(original.norm, abs=0.1)  # its original does not vouch for it


def test_a_blank_frame_is_an_outlier_even_among_sparse_pictures(client):
    random = np.random.default_rng(0)
    frames = np.zeros((101, 28, 28), np.uint8)
    for frame, (x, y) in zip(frames[1:], random.integers(0, 24, (100, 2)), strict=True):
        frame[y : y + 4, x : x + 4] = random.integers(200, 256, (4, 4))
    model = client.rank(frames, name="sparse", **QUICK)
    worst, scored = model.ranking()[-1], model.score(frames[:1] + 1)[0]
    assert worst.path == "0"
    assert {(row.findings, row.outlier) for row in (worst, scored)} == {("blank", True)}
    assert np.hypot(worst.x, worst.y) == pytest.approx(np.tanh(worst.norm / 2), abs=1e-4)


def test_alike_pictures_that_stand_apart_in_a_large_class_are_one_rare_group(client):
    random = np.random.default_rng(0)
    small = [np.asarray(picture(shape, random).reduce(8)) for shape in ["disc"] * 1500 + ["dot"] * 14]
    rows = in_order(client.rank(np.stack(small), name="dots", epochs=1, progress=False).ranking())
    assert {(row.findings, row.group, row.outlier) for row in rows[1500:]} == {("rare-group", 1, False)}
    assert not any(row.group for row in rows[:1500])


def blobs(random, labels):
    return (random.normal(size=(len(labels), WIDTH)) + 9 * np.eye(WIDTH)[labels]).astype(np.float32)


@pytest.mark.parametrize(
    ("sizes", "dirt", "alike", "spread"),
    [
        ([20, 20, 20], 6, False, True),
        ([2000, 100, 20], 40, False, True),
        ([100, 100, 100], 200, False, True),
        ([100, 100, 100], 200, True, True),
        ([100, 100, 100], 30, True, False),
        ([300], 25, True, False),
        ([21, 50, 50], 14, True, False),
    ],
)
def test_off_topic_rows_lie_outside_in_the_ranking_and_when_scored(client, sizes, dirt, alike, spread):
    random = np.random.default_rng(0)
    labels = np.repeat(range(len(sizes)), sizes)

    def foreign(count):
        return blobs(random, np.full(count, -1)) * 1.3 if alike else blobs(random, random.integers(5, WIDTH, count)) * 2

    filed = random.choice(labels, dirt) if spread else np.zeros(dirt, int)
    model = client.rank(np.vstack([blobs(random, labels), foreign(dirt)]), np.r_[labels, filed], name="dirty", **QUICK)
    rows = in_order(model.ranking())
    good, bad = rows[: len(labels)], [*rows[len(labels) :], *model.score(foreign(20))]
    assert {(row.findings, row.outlier) for row in bad} == {("off-topic", True)}
    assert share(good, words) <= 0.02
    assert share(rows[len(labels) :], lambda row: row.group) == pytest.approx(0 if spread else 1, abs=0.03)


@pytest.mark.parametrize(("count", "width"), [(40, 2), (3000, 2), (300, 5), (3000, 300)])
def test_the_tails_of_a_clean_class_have_no_finding(client, count, width):
    random = np.random.default_rng(0)
    rows = client.rank(random.standard_normal((count, width), np.float32), name="tails", **QUICK).ranking()
    assert share(rows, words) <= 0.002


@pytest.mark.parametrize("each", [10, 100])
def test_among_varied_vectors_of_unit_length_an_unrelated_one_is_off_topic(client, each):
    random = np.random.default_rng(0)
    labels = np.repeat(range(6), each)
    rows = np.eye(384)[labels] + random.normal(size=(len(labels), 384)) * random.uniform(0.01, 0.09, (len(labels), 1))
    rows = np.vstack([rows, random.normal(size=(3, 384))]).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    ranking = client.rank(rows, np.r_[labels, 0, 1, 2], name="unit", **QUICK).ranking()
    assert {int(row.path) for row in ranking if "off-topic" in words(row)} == {len(labels) + i for i in range(3)}


def test_alike_foreign_vectors_do_not_join_a_small_varied_class(client):
    random = np.random.default_rng(0)
    # Hats of two sorts, shirts, and dogs that are more alike than the hats. The last three dogs are new.
    sorts = np.repeat([0, 1, 2, 3], [10, 10, 40, 15])
    centres = np.eye(384)[:4] + np.outer([1.2, 1.2, 0.3, 0], np.eye(384)[4])
    rows = centres[sorts] + random.normal(size=(len(sorts), 384)) * np.array([0.06, 0.06, 0.03, 0.03])[sorts, None]
    rows = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)
    model = client.rank(rows[:-3], (sorts[:-3] == 2).astype(int), name="hats", **QUICK)
    found = [row.findings for row in [*in_order(model.ranking()), *model.score(rows[-3:])]]
    assert found == [None] * 60 + ["off-topic"] * 15


def test_a_huge_value_hides_no_other_outlier(client):
    random = np.random.default_rng(0)
    rows = blobs(random, np.zeros(300, int))
    rows[:5] *= 2
    rows[5, 3], rows[6, 7] = 1e6, 1e14
    worst = client.rank(rows, name="huge", **QUICK).ranking()[-7:]
    assert {(int(row.path), row.findings) for row in worst} == {(place, "off-topic") for place in range(7)}


def test_a_rare_group_is_no_outlier_and_keeps_its_share_and_the_centre_is_full(client):
    random = np.random.default_rng(0)
    labels = np.r_[np.ones(30, int), np.zeros(6000, int)]
    model = client.rank(blobs(random, labels), name="rare", **QUICK)
    rows = in_order(model.ranking())
    group = [*rows[:30], *model.score(blobs(random, labels[:10]))]
    assert {(row.findings, row.group, row.outlier) for row in group} == {("rare-group", 1, False)}
    assert sum(int(row.path) < 30 for row in model.select(0.9)) == 27
    assert share(rows, lambda row: row.norm < 0.5) == pytest.approx(0.047, abs=0.01)
    assert share(rows, lambda row: row.norm < 1) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("rate", [0.02, 0.2])
def test_the_false_alarm_rate_holds_for_new_rows_despite_dirt(client, rate):
    random = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], 700)
    rows = blobs(random, labels)
    rows[::10] *= 2
    model = client.rank(rows, labels, name="gate", false_alarm=rate, **QUICK)
    assert share(model.score(blobs(random, labels), labels), lambda row: row.outlier) == pytest.approx(rate, rel=0.5)
    assert all(row.outlier for row in model.score(2 * blobs(random, labels[::50])))


def test_the_false_alarm_rate_holds_for_many_small_classes(client):
    random = np.random.default_rng(0)
    centres = 3 * random.standard_normal((100, 32))
    labels = np.repeat(range(100), 20)
    old, *new = (centres[labels] + random.standard_normal((3, len(labels), 32))).astype(np.float32)
    model = client.rank(old, labels, name="small-gates", false_alarm=0.05, **QUICK)
    rows = model.score(np.concatenate(new), np.tile(labels, 2))
    assert share(rows, lambda row: row.outlier) == pytest.approx(0.05, abs=0.013)


def test_the_ends_of_a_small_class_that_varies_in_two_ways_are_not_off_topic(client):
    random = np.random.default_rng(0)
    labels = np.repeat(range(12), 40)
    rows = random.standard_normal((480, 2)) @ random.standard_normal((2, 48))
    rows += 5 * random.standard_normal((12, 48))[labels]
    model = client.rank(rows.astype(np.float32), labels, name="flat", **QUICK)
    assert model.finding_counts.get("off-topic", 0) <= 0.02 * len(rows)


def test_the_false_alarm_rate_holds_for_an_encoder_that_learns_from_pixels(client):
    random = np.random.default_rng(0)
    images = np.stack([np.asarray(picture("disc", random).reduce(8)) for _ in range(1400)])
    model = client.rank(images[:1000], name="pixel-gate", false_alarm=0.2, **QUICK)
    assert share(model.score(images[1000:]), lambda row: row.outlier) == pytest.approx(0.2, abs=0.08)


@pytest.mark.parametrize(
    ("options", "warning"),
    [({"learning_rate": 10}, "collapsed"), ({"false_alarm": 0.001}, "at least 1000 held-out good images")],
)
def test_a_job_warns_of_a_result_that_is_not_what_was_asked_for(client, fashion, options, warning):
    images = np.concatenate([fashion[label][:30] for label in range(8)])  # a fit may survive that rate by chance
    with pytest.warns(hack.HackWarning, match=warning):
        client.rank(images, np.repeat(range(8), 30), name="warned", progress=False, **options)


@pytest.mark.parametrize("options", [{"false_alarm": 0}, {"false_alarm": 2}, {"false_alarm": 0.1, "recipe": "paper"}])
def test_a_false_alarm_rate_that_cannot_be_met_is_refused(client, pairs, options):
    with pytest.raises(hack.HackError, match="false-alarm"):
        client.rank(*pairs, name="refused", progress=False, **options)
