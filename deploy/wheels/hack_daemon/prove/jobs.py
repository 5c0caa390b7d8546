"""Follows a job to its end, timing its stages and reading its log."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Unpack

import hack
from hack.v1 import job_service_pb2 as rpc
from hack_daemon.prove.daemon import PROJECT, Daemon
from hack_daemon.prove.trial import FailureError

FALLBACK_WORD = "GPU"  # a warning has it when a job goes on with less than it planned for


@dataclass(frozen=True)
class Finished:
    model: hack.Model
    messages: list[str]
    seconds: float
    stage_seconds: dict[str, float]

    def stages(self) -> str:
        return ", ".join(f"{stage} {seconds:.2f} s" for stage, seconds in self.stage_seconds.items())


def quote(daemon: Daemon, job: hack.Job, warning: str) -> None:
    if warning in daemon.quoted:
        return
    daemon.quoted.add(warning)
    if FALLBACK_WORD in warning:
        daemon.trial.check(False, f'job {job.id}, on {job.dataset}, fell back: "{warning}"')
    else:
        daemon.trial.note(f'job {job.id}, on {job.dataset}, warned: "{warning}"')


def watch(daemon: Daemon, job: hack.Job) -> Iterator[rpc.WatchJobResponse]:
    """Its warnings go to the trial as they come."""
    request = rpc.WatchJobRequest(name=f"{PROJECT}/jobs/{job.id}")
    for update in daemon.stream("JobService/WatchJob", request, rpc.WatchJobResponse):
        for entry in update.entries:
            if entry.severity == rpc.SEVERITY_WARNING:
                quote(daemon, job, entry.message)
        yield update


def finish(daemon: Daemon, job: hack.Job, start: float) -> Finished:
    """Raises unless the job succeeds. `start` is by time.perf_counter."""
    state, messages, marks = rpc.Job(), [], [("starting", start)]
    for update in watch(daemon, job):
        state = update.job
        messages += [entry.message for entry in update.entries]
        marks.append((state.progress.stage or marks[-1][0], time.perf_counter()))
    if state.state != rpc.JOB_STATE_SUCCEEDED:
        daemon.quoted.update(filter(None, [state.error]))
        raise FailureError(f"job {job.id} failed: {state.error}")
    stage_seconds: dict[str, float] = {}
    for (stage, begin), (_, end) in pairwise(marks):
        stage_seconds[stage] = stage_seconds.get(stage, 0) + end - begin
    model = daemon.client.model(state.model.rpartition("/")[2])
    if model.skipped_count:
        raise FailureError(f"job {job.id} skipped {model.skipped_count} inputs: {model.skipped()[0].reason}")
    return Finished(model, messages, marks[-1][1] - start, stage_seconds)


def train(daemon: Daemon, dataset: hack.Dataset, **options: Unpack[hack.TrainingOptions]) -> Finished:
    start = time.perf_counter()
    return finish(daemon, daemon.client.start(dataset, **options), start)
