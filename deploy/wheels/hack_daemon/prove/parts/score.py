"""Times `Score` for one photo and `BatchScore` for 64, beside Pillow and PyTorch."""

import time
from pathlib import Path
from statistics import median

import hack
from hack.v1 import images_pb2
from hack.v1 import scoring_service_pb2 as rpc
from hack_daemon.prove.baseline import ratio, time_pytorch
from hack_daemon.prove.cases import backbone_case
from hack_daemon.prove.daemon import PROJECT, Daemon
from hack_daemon.prove.jobs import train
from hack_daemon.prove.scenes import write_scene
from hack_daemon.prove.trial import FailureError, Trial

BATCH = 64
WARMING_CALLS = 2  # the first ones of each kind, on both sides, are not counted
# The model has not seen these photos, and scoring adds nothing to the cache, so every call runs the backbone.
FIRST_SEED = 2_000_000


def time_hack(
    daemon: Daemon, model: hack.Model, paths: list[Path], singles: int, batches: int
) -> tuple[list[float], list[float]]:
    name = f"{PROJECT}/models/{model.name}"
    inputs = [images_pb2.Input(id=path.name, file=path.read_bytes()) for path in paths]

    def time_single(photo: images_pb2.Input) -> float:
        start = time.perf_counter()
        daemon.call("ScoringService/Score", rpc.ScoreRequest(model=name, input=photo), rpc.ScoreResponse)
        return time.perf_counter() - start

    def time_batch() -> float:
        request, start = rpc.BatchScoreRequest(model=name, inputs=inputs), time.perf_counter()
        answer = daemon.call("ScoringService/BatchScore", request, rpc.BatchScoreResponse)
        seconds = time.perf_counter() - start
        if errors := [image.error for image in answer.images if image.error]:
            raise FailureError(f"{len(errors)} of {len(inputs)} photos were not scored: {errors[0]}")
        return seconds

    return [time_single(inputs[call % len(inputs)]) for call in range(singles)], [time_batch() for _ in range(batches)]


def note_times(trial: Trial, who: str, singles: list[float], batches: list[float]) -> tuple[float, float]:
    single, batch = median(singles[WARMING_CALLS:]), median(batches[WARMING_CALLS:])
    trial.note(
        f"{who}: {1000 * single:.1f} ms for one photo, and {1000 * batch:.1f} ms for {BATCH}, "
        f"which is {BATCH / batch:,.0f} a second"
    )
    return single, batch


def run(trial: Trial) -> None:
    setting, sizes = trial.setting, trial.setting.sizes
    case = backbone_case(sizes)
    folder = setting.new_folder()
    paths = [folder / f"{number}.jpg" for number in range(BATCH)]
    for number, path in enumerate(paths):
        write_scene(str(path), number % 2, FIRST_SEED + number)
    singles, batches = WARMING_CALLS + sizes.single_scores, WARMING_CALLS + sizes.batch_scores
    trial.note("the median times of one caller; the goal on an H100 is three times PyTorch's speed")
    with Daemon(trial, setting.one_device, has_backbone=True) as daemon:
        model = train(daemon, case.submit(daemon), **case.options).model
        if daemon.scores_on_the_cpu():
            trial.note("this card takes one process at a time, so HACK leaves it to jobs and scores on the CPU")
        who = f"HACK, over a socket, in {daemon.precision_of(model)}"
        own = note_times(trial, who, *time_hack(daemon, model, paths, singles, batches))

    measured = time_pytorch(
        trial,
        "score",
        paths=paths,
        side=sizes.backbone_side,
        bank_size=model.image_count,
        singles=singles,
        batches=batches,
    )
    who = f"PyTorch, in the caller's process, in {measured['precision']}"
    baseline = note_times(trial, who, measured["singles"], measured["batches"])
    trial.note(f"for one photo, {ratio(own[0], baseline[0])}")
    trial.note(f"for {BATCH}, {ratio(own[1], baseline[1])}")
