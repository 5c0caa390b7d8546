"""Kills the daemon during training, and checks that the job goes on from a checkpoint to the same result."""

import time

import hack
from hack_daemon.prove.cases import lenet_case
from hack_daemon.prove.daemon import Daemon
from hack_daemon.prove.jobs import finish, train, watch
from hack_daemon.prove.rankings import place_gap
from hack_daemon.prove.trial import FailureError, Trial

CHECKPOINT_SECONDS = 0.1
# A worker reports its progress every 0.2 s, so by this many reports it has saved a checkpoint.
REPORTS_BEFORE_KILLING = 4
# Before this share of the stage, neither of the two classes can have finished.
LATEST_FRACTION = 0.45
ATTEMPTS = 4
RESUMED = "goes on from its checkpoint"


def kill_while_training(daemon: Daemon, job: hack.Job) -> float | None:
    """Returns the share of the training that was done, or None if the job ran too fast or failed."""
    fractions: set[float] = set()
    for update in watch(daemon, job):
        progress = update.job.progress
        if progress.stage == "fit" and 0 < progress.fraction < LATEST_FRACTION:
            fractions.add(progress.fraction)
            if len(fractions) == REPORTS_BEFORE_KILLING:
                daemon.kill()
                return float(progress.fraction)
    return None


def run(trial: Trial) -> None:
    setting = trial.setting
    case = lenet_case(setting.sizes)
    with Daemon(trial, setting.device, "--checkpoint-seconds", CHECKPOINT_SECONDS) as daemon:
        dataset = case.submit(daemon)
        for attempt in range(ATTEMPTS):
            options: hack.TrainingOptions = {**case.options, "epochs": setting.sizes.resume_epochs * 3**attempt}
            job = daemon.client.start(dataset, **options)
            if fraction := kill_while_training(daemon, job):
                break
            finish(daemon, job, time.perf_counter())  # raises if it failed
        else:
            raise FailureError(f"even with {options['epochs']} epochs, the job ended before it could be killed")
        trial.note(f"hackd was killed with SIGKILL at {fraction:.0%} of {options['epochs']} epochs")
        daemon.start()
        resumed = finish(daemon, job, time.perf_counter())
        count = sum(RESUMED in message for message in resumed.messages)
        trial.check(count > 0, f"{count} of the classes went on from a checkpoint")
        gap = place_gap(resumed.model.ranking(), train(daemon, dataset, **options).model.ranking())
        trial.check(gap == 0, f"norms and points differ from an unbroken job's by {gap:.2g}")
