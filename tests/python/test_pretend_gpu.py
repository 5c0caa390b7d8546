"""The whole daemon on pretend cards. It says nothing of CUDA's own behaviour: see docs/gpu.md."""

import io
import os
import re
import signal

import numpy as np
import pytest
from daemon import Daemon, run, wait_until
from PIL import Image

from pretend import MIB, Cards

SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"
QUICK = ["--epochs", 4, "--batch-size", 16]
RESNET = ["--encoder", "resnet20", "--size", 16]
BACKBONE = ["--encoder", "dinov2-small", "--size", 28]


@pytest.fixture(scope="module")
def clothes(tmp_path_factory, fashion):
    """Four classes of 48, each with a bag among them."""
    folder = tmp_path_factory.mktemp("clothes")
    for label in (0, 1, 7, 9):
        (folder / str(label)).mkdir()
        for index, pixels in enumerate(fashion[label][:47]):
            Image.fromarray(pixels).save(folder / f"{label}/{index}.png")
        Image.fromarray(255 - fashion[8][label]).save(folder / f"{label}/bag.png")
    return folder


def train(daemon, source, *options, name="m"):
    """Returns the job's log."""
    assert daemon.hackctl("dataset", "submit", source, "--name", "d").returncode == 0
    trained = daemon.hackctl("train", "d", "--name", name, *options)
    assert trained.returncode == 0, trained.stderr
    with daemon.client() as client:
        return daemon.hackctl("job", "logs", max(job.id for job in client.jobs())).stdout


def norms(daemon, name="m"):
    with daemon.client() as client:
        return {row.path: row.norm for row in client.model(name).ranking()}


def scores(daemon, source, name="m"):
    with daemon.client() as client:
        return {row.path: row.norm for row in client.model(name).score(source)}


def assert_bags_are_odd(found):
    usual = np.quantile(list(found.values()), 0.8)
    assert [norm > usual for path, norm in found.items() if "bag" in path] == [True] * 4


def health(daemon, service):
    request = b"\n" + bytes([len(service)]) + service
    return daemon.channel.unary_unary("/grpc.health.v1.Health/Check")(request)


def test_a_job_uses_both_cards_with_one_worker_each_and_agrees_with_the_cpu(tmp_path, clothes):
    cards = Cards(tmp_path)
    with cards.daemon() as gpu, Daemon(tmp_path / "cpu") as cpu:
        log = train(gpu, clothes, *QUICK)
        assert "GPU" not in log
        assert len(cards.events("context")) == 4  # a worker and its check on each card, and not the daemon
        assert {event.card for event in cards.events("capture")} == {0, 1}
        train(cpu, clothes, *QUICK)
        assert norms(gpu) == pytest.approx(norms(cpu), abs=0.05)

        cards.forget()
        train(gpu, clothes, *QUICK, name="again")
        assert norms(gpu, "again") == norms(gpu)
        assert len(cards.events("context")) == 2  # the cards have been checked


@pytest.mark.parametrize(
    "options", [["--recipe", "paper"], ["--unlabelled"], [*RESNET, "--false-alarm", 0.1]], ids=lambda each: each[0]
)
def test_each_recipe_trains_and_scores_as_it_ranked(tmp_path, clothes, options):
    with Cards(tmp_path, cards=1).daemon() as gpu:
        assert "GPU" not in train(gpu, clothes, *QUICK, *options)
        assert scores(gpu, clothes) == pytest.approx(norms(gpu), abs=1e-4)


def test_a_killed_worker_goes_on_from_its_checkpoint_to_the_same_result(tmp_path, pairs):
    with Cards(tmp_path, cards=1).daemon("--checkpoint-seconds", 0.02) as gpu, gpu.client() as client:
        client.submit(*pairs, name="d", progress=False)
        options = {"epochs": 80, "classes": ["trouser"]}
        calm = client.train("d", name="calm", progress=False, **options)
        job = client.start("d", **options)
        wait_until(lambda: (progress := gpu.progress(job)).stage == "fit" and progress.fraction > 0.2)
        os.kill(gpu.workers()[0], signal.SIGKILL)
        assert job.wait(progress=False).ranking() == calm.ranking()
        assert "goes on from its checkpoint" in gpu.hackctl("job", "logs", job.id).stdout


def test_a_small_card_is_planned_for(tmp_path, clothes):
    with Cards(tmp_path, cards=1, memory=200 * MIB).daemon() as gpu:
        log = train(gpu, clothes, *QUICK, *RESNET)
    assert "has 150 MiB to spare, enough for 1 at a time" in log
    assert "ran out" not in log


@pytest.mark.parametrize(
    ("room", "options", "way"),
    [(40, RESNET, r"with each batch in \d+ parts"), (2, RESNET, "on the CPU"), (30, BACKBONE, "on the CPU")],
    ids=["parts", "no room to train", "no room for the backbone"],
)
def test_a_job_that_does_not_fit_still_finishes(tmp_path, clothes, room, options, way):
    cards = Cards(tmp_path, cards=1, memory=4096 * MIB, unseen_use=(4096 - room) * MIB)
    with cards.daemon() as gpu:
        log = train(gpu, clothes, "--epochs", 3, "--recipe", "anchored", "--size", 28, *options[:2])
        assert re.search(f"ran out of memory in the .* which goes on {way}", log)
        assert "failed its check" not in log
        assert ("on the CPU" in log) == (way == "on the CPU")
        assert_bags_are_odd(norms(gpu))
        assert scores(gpu, clothes) == pytest.approx(norms(gpu), abs=1e-3)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("gradient", "failed its check: the loss's gradient differs. Training goes on more slowly, without HACK's"),
        ("capture", "during capture. Training goes on more slowly, without CUDA graphs"),
        ("kernel 700", "failed its check: CUDA error: an illegal memory access was encountered"),
        ("kernel 16", "failed in the fit stage: CUDA error: an illegal memory access was encountered. A new worker"),
        ("card 1", "uncorrectable ECC error encountered. A new worker goes on on the CPU"),
        ("abort", "a worker with a GPU crashed, so the job goes on on the CPU"),
    ],
    ids=["gradient", "capture", "kernel in the check", "kernel in the job", "card", "abort"],
)
def test_a_planted_fault_ends_in_a_finished_job_and_a_line_in_its_log(tmp_path, clothes, fault, said):
    cards = Cards(tmp_path)
    cards.plant(fault)
    with cards.daemon() as gpu:
        assert said in train(gpu, clothes, *QUICK)
        assert_bags_are_odd(norms(gpu))


@pytest.mark.parametrize(("flag", "fault"), [("--no-gpu-kernels", "kernel 16"), ("--no-gpu-graphs", "capture")])
def test_flags_turn_the_kernels_and_the_graphs_off(tmp_path, clothes, flag, fault):
    cards = Cards(tmp_path, cards=1)
    cards.plant(fault)
    with cards.daemon(flag) as gpu:
        assert "GPU" not in train(gpu, clothes, *QUICK)
    assert cards.events("context")


def test_check_tells_a_lack_of_room_from_wrong_kernels(tmp_path):
    checked = run("hackd", "check", "--device", "cuda", env=Cards(tmp_path, cards=1, memory=1000).env)
    assert checked.returncode == 1
    assert "cannot be checked: the GPU's memory ran out" in checked.stdout
    assert checked.stdout.count("no room") == 4


def test_an_exclusive_card_is_left_to_the_worker(tmp_path, clothes):
    cards = Cards(tmp_path, cards=1, is_exclusive=True)
    with cards.daemon() as gpu:
        for name in ("first", "second"):
            assert "GPU" not in train(gpu, clothes, *QUICK, *BACKBONE, name=name)
            assert len(scores(gpu, clothes, name)) == 192
        assert cards.events("capture")
        assert gpu.process.pid not in {event.pid for event in cards.events("context")}


def test_a_fault_in_scoring_heals_and_shows_in_health(tmp_path, clothes):
    cards = Cards(tmp_path, cards=1)
    with cards.daemon() as gpu:
        train(gpu, clothes, "--epochs", 1, *RESNET)
        before = scores(gpu, clothes)
        assert gpu.process.pid in {event.pid for event in cards.events("context")}
        assert health(gpu, b"gpu") == SERVING
        cards.plant("card 0")
        assert scores(gpu, clothes) == pytest.approx(before, abs=1e-4)
        assert (health(gpu, b""), health(gpu, b"gpu")) == (SERVING, NOT_SERVING)
        assert "ECC error" in gpu.hackctl("status").stdout
        assert gpu.log().count("the GPU failed in scoring") == 1


def test_an_overflow_of_half_precision_is_no_fault_of_the_card(tmp_path, clothes):
    cards = Cards(tmp_path, cards=1)
    cards.plant("overflow")
    with cards.daemon("--no-gpu-kernels") as gpu:
        log = train(gpu, clothes, *QUICK, *BACKBONE)
        assert "cannot do the features stage (the backbone's features are not finite)" in log
        assert len({event.pid for event in cards.events("context")}) == 1
        with gpu.client() as client:
            assert np.isfinite(client.model("m").score([Image.new("L", (28, 28), 9)])[0].norm)
        assert "uses the CPU for 5 minutes" in gpu.log()
        assert health(gpu, b"gpu") == SERVING


def jpeg_of(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).resize((64, 48)).save(file, "JPEG")
    return file.getvalue()


def test_large_photos_fill_their_batches_on_one_backbone_a_card(tmp_path, fashion):
    source, count = tmp_path / "photos", 700
    for index in range(count):
        (source / str(index % 4)).mkdir(parents=True, exist_ok=True)
        with (source / f"{index % 4}/{index}.jpg").open("wb") as file:
            file.write(jpeg_of(fashion[index % 4][index // 4]))
            file.truncate(1 << 20)
    cards = Cards(tmp_path)
    with cards.daemon() as gpu:
        train(gpu, source, "--epochs", 1, *BACKBONE)
        assert len(norms(gpu)) == count
        batches = [event.detail.split() for event in cards.events("images") if "Half" in event.detail]
        assert 0 <= 1 - count / sum(int(rows) for rows, _ in batches) < 0.05
        assert sorted(event.card for event in cards.events("upload") if event.detail == "[1, 1370, 384]") == [0, 1]

        cards.forget()
        with gpu.client() as client:
            client.model("m").score([Image.open(io.BytesIO(jpeg_of(pixels))) for pixels in fashion[5][:64]])
        assert [event.detail for event in cards.events("upload") if "28" in event.detail] == ["[64, 3, 28, 28]"]


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 0.001), ("float16", 0.1), ("bfloat16", 0.5)])
def test_a_model_scores_on_any_other_device(tmp_path, clothes, precision, tolerance):
    with Cards(tmp_path, cards=1).daemon() as gpu:
        train(gpu, clothes, *QUICK, *BACKBONE, "--precision", precision)
        ranked = norms(gpu)
        assert gpu.hackctl("model", "export", "m", tmp_path / "m.hack").returncode == 0
    (tmp_path / "old").mkdir()
    old_card = Cards(tmp_path / "old", cards=1, has_bfloat16=False)
    with old_card.daemon() as old, Daemon(tmp_path / "cpu", env={"ONEDNN_MAX_CPU_ISA": "AVX2"}) as cpu:
        for other in (old, cpu):
            assert other.hackctl("model", "import", tmp_path / "m.hack").returncode == 0
            assert scores(other, clothes) == pytest.approx(ranked, abs=tolerance)
        assert health(old, b"gpu") == SERVING
    assert old_card.events("images")


def test_a_model_in_whole_numbers_scores_on_a_card(tmp_path, clothes):
    with Daemon(tmp_path / "cpu") as cpu:
        train(cpu, clothes, *QUICK, *BACKBONE, "--precision", "int8")
        ranked = norms(cpu)
        assert cpu.hackctl("model", "export", "m", tmp_path / "m.hack").returncode == 0
    cards = Cards(tmp_path, cards=1)
    with cards.daemon() as gpu:
        assert gpu.hackctl("model", "import", tmp_path / "m.hack").returncode == 0
        assert scores(gpu, clothes) == pytest.approx(ranked, abs=0.5)
    assert cards.events("images")


def test_random_weights_stay_in_their_daemon(tmp_path, clothes):
    (tmp_path / "temporary").mkdir()
    env = {"TMPDIR": str(tmp_path / "temporary"), "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "none")}
    assert "excludes" in run("hackd", "--random-weights", "--data-dir", tmp_path).stderr
    with Daemon(tmp_path, "--random-weights", data=False, env=env) as daemon:
        train(daemon, clothes, "--epochs", 1, *BACKBONE)
        assert "--random-weights" in daemon.hackctl("model", "export", "m", tmp_path / "m.hack").stderr
        assert "--random-weights" in daemon.hackctl("backup", tmp_path / "backup").stderr
        daemon.process.terminate()
        assert daemon.process.wait() == 0
    assert not any((tmp_path / "temporary").iterdir())
