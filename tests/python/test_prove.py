"""`hack-prove`, on the CPU and at tiny sizes."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hack_daemon.prove import cases, jobs, parts, schedule, sizes
from hack_daemon.prove.daemon import Daemon
from hack_daemon.prove.trial import Setting, Trial


def prove(folder, *flags, env=None):
    """Returns the process and the report, having checked that it left no process and no file behind."""
    temporary, report = folder / "temporary", folder / "report.txt"
    temporary.mkdir()
    variables = {"TMPDIR": str(temporary), **(env or {})}
    command = [sys.executable, "-m", "hack_daemon.prove", "--small", "--out", report, *flags]
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | variables, timeout=1800
    )
    assert not list(temporary.iterdir())
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            assert os.fsencode(temporary) not in (process / "environ").read_bytes()
    return done, report.read_text()


def verdicts(report):
    return dict(re.findall(r"^(\w+) +(passed|FAILED|stopped|not run)", report, re.MULTILINE))


def programs_with(folder, script):
    """A folder whose hackd runs these lines of Bash, and then the real one."""
    (folder / "bin").mkdir()
    (folder / "bin/hackctl").symlink_to(shutil.which("hackctl"))
    (folder / "bin/hackd").write_text(f'#!/bin/bash\n{script}\nexec "{shutil.which("hackd")}" "$@"\n')
    (folder / "bin/hackd").chmod(0o755)
    return folder / "bin"


@pytest.fixture
def trial(tmp_path):
    programs = Path(shutil.which("hackd")).parent
    with schedule.time_limit(300):
        yield Trial("test", Setting(programs, tmp_path, "cpu", sizes.SMALL, random_weights=False))


def test_a_whole_run_passes_and_reports_its_figures(tmp_path):
    users_own = {"HACK_TOKEN": "hack_secret", "HACK_PROJECT": "mine", "HACKD_MAX_IMAGES": "1"}
    no_weights = {"HF_HUB_CACHE": str(tmp_path / "empty"), "HACK_WEIGHTS_DIR": ""}
    done, report = prove(tmp_path, "--device", "cpu", "--time-factor", "inf", env=users_own | no_weights)
    assert done.returncode == 0, report
    assert verdicts(report) == dict.fromkeys([part.name for part in schedule.PARTS], "passed")
    assert "dinov2-small has random weights" in report
    assert report.count("4 of 4 planted inputs rank last") == 5
    assert report.count("with the same seed again, norms and points differ by 0\n") == 7
    assert "norms and points differ from an unbroken job's by 0\n" in report
    assert report.count("norms differ from the CPU's by") == 6
    assert "the least cosine with the CPU's features" in report
    assert len(re.findall(r"HACK has [0-9.]+ times PyTorch's speed", report)) == 4
    own, baseline, ratio = (
        float(re.search(pattern, report)[1]) for pattern in (r"HACK: (\S+) s", r"PyTorch: (\S+) s", r"HACK has (\S+)")
    )
    assert ratio == pytest.approx(baseline / own, rel=0.03, abs=0.01)
    assert "the log of" not in report
    assert "hack_secret" not in report


def test_failing_parts_are_in_the_report_and_stop_no_other(tmp_path):
    script = """
    if [[ $1 == check ]]; then echo "the kernels on cpu are wrong: planted in $HOME/hack"; exit 1; fi
    set -- "${@/#0.1/1000}"  # no checkpoint is saved in time
    """
    flags = ["--device", "cpu", "--programs", programs_with(tmp_path, script), "--time-factor", "inf"]
    done, report = prove(tmp_path, *flags, "--only", "kernels", "resume", env={"HOME": "/home/alice"})
    assert done.returncode == 1
    assert verdicts(report) == {"machine": "passed", "kernels": "FAILED", "resume": "FAILED"}
    assert "FAILED  hackd check ended with exit status 1" in report
    assert "planted in ~/hack" in report
    assert "FAILED  0 of the classes went on from a checkpoint" in report
    assert "listening on unix:" in report.partition("== resume: the log of hackd on cpu")[2]
    assert str(tmp_path) not in report


def test_without_a_gpu_it_says_so(tmp_path):
    done, report = prove(tmp_path, env={"CUDA_VISIBLE_DEVICES": ""})
    assert done.returncode == 1
    assert "nothing can be checked on cuda" in done.stderr
    assert "--device cpu works anywhere" in done.stderr
    assert verdicts(report)["machine"] == "FAILED"
    assert verdicts(report)["kernels"] == "not run"


@pytest.mark.parametrize("is_timing", [False, True])
def test_a_part_that_overruns_is_stopped_and_fails_unless_it_is_a_timing(trial, is_timing):
    def train_for_ever(trial):
        with Daemon(trial, "cpu") as daemon:
            jobs.train(daemon, cases.lenet_case(sizes.SMALL).submit(daemon), epochs=1_000_000)

    schedule.run_part(schedule.Part("endless", train_for_ever, 1, is_timing), trial, 1)
    assert "stopped at its limit of 1 s" in trial.lines[-1]
    assert bool(trial.failures) != is_timing
    assert "in train_for_ever" in trial.logs[-1][1].read_text()


def test_an_encoder_that_learns_nothing_fails(trial):
    case = cases.lenet_case(sizes.SMALL)
    untrained = replace(case, options={"encoder": "lenet", "epochs": 1, "learning_rate": 1e-12})
    with Daemon(trial, "cpu") as daemon:
        parts.recipes.check_case(daemon, untrained)
    assert len(trial.failures) == 1
    assert "lies in one half of the disk" in trial.failures[0]


def test_a_device_that_scores_differently_fails(trial, tmp_path):
    """Here `cuda` is the CPU with another model."""
    case = cases.Case("vectors", cases.embeddings, 40, {"encoder": "mlp"})
    with Daemon(trial, "cpu") as daemon:
        for name, count in (("vectors", 40), ("other", 41)):
            dataset = replace(case, count=count).submit(daemon)
            jobs.train(daemon, dataset).model.export(tmp_path / f"{name}.hack")
    script = 'if [[ $2 == cuda ]]; then set -- "${@/#cuda/cpu}"; set -- "${@/vectors.hack/other.hack}"; fi'
    trial.setting.programs, trial.setting.device = programs_with(tmp_path, script), "cuda"
    parts.agreement.compare_scores(trial, [case])
    assert len(trial.failures) == 1
    assert "norms differ from the CPU's by" in trial.failures[0]


def test_a_warning_about_the_gpu_fails_and_is_quoted(trial):
    """An encoder that collapses gets a warning with its class's name in it."""
    images = cases.grey(0, 40, 0)
    with Daemon(trial, "cpu") as daemon:
        for name in ("shoes", "GPU"):
            dataset = daemon.client.submit(images, [name] * len(images), name="d", progress=False)
            jobs.train(daemon, dataset, encoder="lenet", epochs=1, learning_rate=1e-12)
    assert any("warned: \"the encoder of class 'shoes' collapsed" in line for line in trial.lines)
    assert len(trial.failures) == 1
    assert "fell back: \"the encoder of class 'GPU' collapsed" in trial.failures[0]
