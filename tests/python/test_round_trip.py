"""Every model that can be exported imports and serves, whatever it was trained on and with.

HACK_TEST_SEED draws other cases, and HACK_TEST_ROUNDS more of them.
"""

import os
import random
from dataclasses import asdict, dataclass

import numpy as np
import pytest
from daemon import Daemon
from release import ONE_THREAD, differences, printed

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")

SEED = int(os.environ.get("HACK_TEST_SEED", "0"))
ROUNDS = int(os.environ.get("HACK_TEST_ROUNDS", "1"))
# A class has 16 rivals, so from 18 classes up a model can hold one that is neither trained nor a rival.
CLASS_COUNTS = {"one": (1, 1), "few": (2, 5), "all-rivals": (16, 17), "many": (18, 24)}
# What decides which parts a model file has. Each round trains all of these, and draws the other options.
SHAPES = [
    ("anchored", "one", "all"),
    ("anchored", "few", "all"),
    ("anchored", "all-rivals", "one"),
    ("anchored", "many", "all"),
    ("anchored", "many", "one"),
    ("anchored", "many", "some"),
    ("paper", "few", "all"),
    ("paper", "many", "some"),
    ("unlabelled", "many", "all"),
]


@dataclass
class Case:
    inputs: list
    labels: list
    new: list
    options: dict


def draw(draws, fashion, method, count, trained):
    names = [f"class {number}" for number in range(draws.randint(*CLASS_COUNTS[count]))]
    options = {"epochs": draws.randint(1, 2), "seed": draws.getrandbits(64), "batch_size": draws.choice([2, 7, 256])}
    options |= {"unlabelled": True} if method == "unlabelled" else {"recipe": method}
    if trained != "all":
        options["classes"] = draws.sample(names, 1 if trained == "one" else min(3, len(names) - 1))
    is_quick = len(options.get("classes", names)) <= 3 and len(names) <= 5
    options["encoder"] = encoder = draws.choice(["mlp", "lenet", *(["resnet20"] if is_quick else [])])
    width = draws.choice([1, 3, 70])
    if encoder != "mlp":
        options |= {"size": draws.choice([16, 19, 28]), "duplicates": draws.choice(["exact", "near"])}

    def fresh(number):
        if encoder == "mlp":
            return np.float32([draws.gauss(number, 1) for _ in range(width)])
        return draws.choice(fashion[number % 10])

    case = Case([], [], [fresh(number) for number in range(6)], options)
    for number, name in enumerate(names):
        members = [fresh(number) for _ in range(draws.choice([1, 2, 3, 12]))]
        if draws.random() < 0.4:  # an exact copy, perhaps from another class
            members.append(draws.choice(case.inputs + members))
        if draws.random() < 0.4 and encoder != "mlp":  # a near copy
            members.append(members[0] ^ 1)
        if draws.random() < 0.3:  # an input that is skipped
            members.append(np.full(width, np.nan, np.float32) if encoder == "mlp" else b"no image")
        case.inputs += members
        case.labels += [name] * len(members)
    return case


def scores(model, case):
    rows = model.score(case.new, best_class=True) + model.score(case.new, class_name=model.classes[-1])
    return [asdict(row) for row in rows]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon"), *ONE_THREAD) as started:
        yield started


@pytest.mark.parametrize("turn", range(ROUNDS))
@pytest.mark.parametrize("shape", SHAPES, ids="-".join)
def test_an_exported_model_imports_and_serves(shape, turn, daemon, fashion, tmp_path):
    name = "-".join([*shape, str(SEED), str(turn)])
    case = draw(random.Random(name), fashion, *shape)
    print(case.options)  # shown if the test fails
    with daemon.client() as client:
        trained = client.rank(case.inputs, case.labels, name=name, progress=False, **case.options)
        expected = scores(trained, case)
        assert all(row["norm"] is not None for row in expected)

        printed(daemon, "model", "export", name, first := tmp_path / "first.hack")
        printed(daemon, "model", "import", first, "--name", f"{name}-imported")
        imported = client.model(f"{name}-imported")
        assert imported.ranking() == trained.ranking()
        assert imported.skipped() == trained.skipped()

        printed(daemon, "model", "export", imported.name, second := tmp_path / "second.hack")
        with Daemon(tmp_path, "--device", "cpu", "--serve", first, second) as replica, replica.client() as caller:
            for model in (imported, caller.model(name), caller.model(imported.name)):
                assert model.classes == trained.classes
                assert not list(differences(expected, scores(model, case), tolerance=1e-4))
