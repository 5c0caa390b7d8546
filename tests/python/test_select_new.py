"""Selecting by count, and choosing the new images that are most worth labelling."""

import io
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pytest
from daemon import Daemon, request_for, stub
from PIL import Image
from release import releases

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")
QUICK: dict[str, Any] = {"epochs": 3, "progress": False}
WIDTH = 24
CENTRES = 6 * np.eye(WIDTH)
SIZES = {"0": 300, "1": 95, "2": 5}


def named(model: str) -> str:
    return f"projects/default/models/{model}"


def blob(centre: np.ndarray, count: int, seed: int) -> np.ndarray:
    return (centre + np.random.default_rng(seed).normal(size=(count, WIDTH))).astype(np.float32)


def embeddings(**sorts: np.ndarray) -> list[dict[str, Any]]:
    return [
        {"id": f"{sort}/{index}", "embedding": {"values": row}}
        for sort, rows in sorts.items()
        for index, row in enumerate(rows)
    ]


def pictures(**sorts: Iterable[Image.Image]) -> list[dict[str, Any]]:
    inputs = []
    for sort, images in sorts.items():
        for index, image in enumerate(images):
            image.save(file := io.BytesIO(), "PNG")
            inputs.append({"id": f"{sort}/{index}", "file": file.getvalue()})
    return inputs


def choose(daemon: Daemon, model: str, inputs: list[Any], count: int, batch: int = 1000, seed: int = 0) -> Any:
    requests = [request_for("SelectNewImages", model=named(model), count=count, seed=seed)]
    requests += [request_for("SelectNewImages", inputs=inputs[at : at + batch]) for at in range(0, len(inputs), batch)]
    return stub(daemon.channel, "SelectNewImages")(iter(requests))


def ids(answer: Any) -> list[str]:
    return [image.id for image in answer.images]


def sorts_in(answer: Any) -> Counter[str]:
    return Counter(path.partition("/")[0] for path in ids(answer))


def passed_over(answer: Any) -> Mapping[str, int]:
    return {counted.finding: counted.image_count for counted in answer.passed_over}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory: pytest.TempPathFactory) -> Any:
    with Daemon(tmp_path_factory.mktemp("select")) as started:
        yield started


@pytest.fixture(scope="module")
def known(daemon: Daemon) -> np.ndarray:
    rows = np.concatenate([blob(CENTRES[number], size, number) for number, size in enumerate(SIZES.values())])
    labels = np.repeat(list(SIZES), list(SIZES.values()))
    with daemon.client() as client:
        client.rank(rows, labels, name="classes", **QUICK)
        client.train("classes", name="unlabelled", unlabelled=True, **QUICK)
        client.train("classes", name="paper", recipe="paper", **QUICK)
        client.rank(rows[:300], labels[:300], name="one", **QUICK)
    return rows


def subset(daemon: Daemon, **fields: Any) -> list[Any]:
    return [image for part in daemon.call("SelectImages", model=named("classes"), **fields) for image in part.images]


@pytest.mark.parametrize("strategy", ["balanced", "typical", "atypical", "random"])
def test_a_count_is_shared_among_the_classes(daemon, known, strategy):
    for count, shares in {2: [1, 1], 3: [1, 1, 1], 10: [7, 2, 1], 170: [128, 40, 2], 999: [300, 95, 5]}.items():
        images = subset(daemon, count=count, strategy=strategy)
        assert list(Counter(image.class_name for image in images).values()) == shares
        assert len({image.id for image in images}) == len(images)
    assert subset(daemon, count=80, strategy=strategy) == subset(daemon, fraction=0.2, strategy=strategy)
    assert [image.class_name for image in subset(daemon, count=7, class_name="1", strategy=strategy)] == ["1"] * 7


@pytest.mark.parametrize(
    ("method", "fields", "words"),
    [
        ("SelectImages", {}, "or give a count"),
        ("SelectImages", {"count": 5, "fraction": 0.5}, "not both"),
        ("SelectImages", {"count": -1}, "at least 1"),
        ("SelectImages", {"fraction": float("nan")}, "at most 1"),
        ("SelectNewImages", {}, "from 1 to 10000, not 0"),
        ("SelectNewImages", {"count": 10001}, "from 1 to 10000"),
        ("SelectNewImages", {"count": 1, "inputs": [{}] * 10001}, "at most 10000 inputs"),
    ],
)
def test_a_bad_amount_is_refused(daemon, known, method, fields, words):
    status, message = daemon.refusal(method, model=named("classes"), **fields)
    assert status == "INVALID_ARGUMENT"
    assert words in message


@pytest.mark.parametrize("model", ["classes", "unlabelled", "one"])
def test_new_kinds_come_first_and_junk_and_copies_never(daemon, known, model):
    usual, junk = blob(CENTRES[0], 400, 10), 8 * blob(np.zeros(WIDTH), 40, 11)
    inputs = embeddings(
        usual=usual,
        kind=blob(3 * CENTRES[5], 60, 12),
        other=blob(3 * CENTRES[6], 20, 13),
        junk=junk,
        burst=junk[0] + 1e-3 * blob(np.zeros(WIDTH), 30, 14),
        seen=np.concatenate([known[:10], known[10:20] + 1e-3]),
        twin_of_usual=usual[:10],
    )
    first = choose(daemon, model, inputs, 6)
    assert {"kind", "other"} <= set(sorts_in(first))
    assert ids(first)[0].startswith("kind/")

    every = choose(daemon, model, inputs, 1000)
    assert ids(every)[:6] == ids(first)
    assert set(sorts_in(every)) == {"usual", "kind", "other"}
    assert sorts_in(every)["usual"] == 400
    assert passed_over(every)["copy"] == 30 + 20 + 10
    assert every.input_count == len(inputs) == len(every.images) + sum(passed_over(every).values())


def test_the_border_between_classes_is_preferred_to_their_middles(daemon, known):
    between = blob((CENTRES[0] + CENTRES[1]) / 2, 100, 22)
    inputs = embeddings(first=blob(CENTRES[0], 300, 20), second=blob(CENTRES[1], 100, 21), between=between)
    assert sorts_in(choose(daemon, "classes", inputs, 20))["between"] >= 15  # and 4 by chance


def test_the_images_are_varied(daemon, known):
    clumps = {f"clump{number}": 0.5 * blob(4 * CENTRES[4 + number], 15 + 20 * number, number) for number in range(5)}
    for model in ("classes", "paper"):
        assert set(sorts_in(choose(daemon, model, embeddings(**clumps), 5))) == set(clumps)


def test_neither_batches_nor_order_matter_even_when_not_all_can_be_held(daemon, known):
    inputs = embeddings(usual=blob(CENTRES[0], 6000, 30), kind=blob(3 * CENTRES[5], 15, 31))
    answer = choose(daemon, "classes", inputs, 30)
    assert (answer.input_count, len(answer.images), answer.model) == (6015, 30, named("classes@1"))
    assert sorts_in(answer)["kind"] > 0
    assert choose(daemon, "classes", inputs, 30, batch=77) == answer
    assert ids(choose(daemon, "classes", inputs[::-1], 30)) == ids(answer)
    assert ids(choose(daemon, "classes", inputs, 30, seed=1)) != ids(answer)


def test_what_cannot_be_used_is_listed_and_classes_are_ignored(daemon, known):
    good = embeddings(usual=blob(CENTRES[1], 1, 40))[0]
    bad = [{"id": "short", "embedding": {"values": [1]}}, *({"id": f"{n}", "unreadable": "lost"} for n in range(120))]
    answer = choose(daemon, "classes", [good | {"class_name": "unheard of"}, *bad], 5)
    assert list(answer.images) == [daemon.call("Score", model=named("classes"), input=good).image]
    assert (answer.input_count, answer.skipped_count, len(answer.skipped_files)) == (122, 121, 100)
    (short,) = choose(daemon, "classes", bad[:1], 5).skipped_files
    assert (short.id, "embedding of 1 values" in short.reason) == ("short", True)
    assert not choose(daemon, "classes", [], 5).images


def test_among_pictures_bad_shots_and_resized_copies_are_passed_over(daemon, photos, fashion, tmp_path):
    sneakers, bags = ([Image.fromarray(pixels) for pixels in some] for some in (fashion[7][130:190], fashion[8][:60]))
    sheet = Image.fromarray(np.hstack(fashion[1][130:132]))
    boxes = [{"id": f"box/{at}", "left": 28 * at, "top": 0, "width": 28, "height": 28} for at in range(2)]
    inputs = pictures(
        sneaker=sneakers,
        bag=bags,
        blank=[Image.new("L", (28, 28), level) for level in (0, 128, 255)],
        noise=map(Image.fromarray, np.random.default_rng(0).integers(0, 256, (15, 28, 28), np.uint8)),
        seen=[Image.open(photos / "trouser/5.png"), Image.open(photos / "sneaker/5.png").resize((84, 84))],
        larger=[image.resize((84, 84)) for image in sneakers[:5]],
    )
    inputs.append(pictures(sheet=[sheet])[0] | {"boxes": boxes})
    with daemon.client() as client:
        client.rank(photos, **QUICK)
        (first,) = [release for release in releases() if release.name == "a0a382d"]
        client.import_model(first.model_file("anchored", tmp_path), name="old")
    every = choose(daemon, "photos", inputs, 1000)
    assert not {"blank", "noise", "seen"} & set(sorts_in(every))
    assert (sorts_in(every)["box"], sorts_in(every)["sneaker"] + sorts_in(every)["larger"]) == (2, 60)
    assert passed_over(every)["copy"] == 2 + 5
    assert sorts_in(choose(daemon, "photos", inputs, 10))["bag"] >= 5
    old = choose(daemon, "old", inputs, 10)
    assert len(old.images) == 10
    assert "noise" not in sorts_in(old)
