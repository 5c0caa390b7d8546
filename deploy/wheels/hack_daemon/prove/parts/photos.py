"""Times a job over JPEG files with DINOv2-small, beside Pillow and PyTorch."""

import time
from pathlib import Path

from hack_daemon.prove.baseline import ratio, time_pytorch
from hack_daemon.prove.cases import BACKBONE
from hack_daemon.prove.child import call_in_child
from hack_daemon.prove.daemon import Daemon
from hack_daemon.prove.jobs import train
from hack_daemon.prove.scenes import HEIGHT, WIDTH
from hack_daemon.prove.trial import Trial

CLASSES = 10


def run(trial: Trial) -> None:
    setting, sizes = trial.setting, trial.setting.sizes
    folder, count = setting.photo_folder() / "timed", min(sizes.photos_for_each_core * setting.cores, sizes.most_photos)
    paths = call_in_child(
        trial,
        "the maker of photos",
        "scenes:write_scenes",
        folder=folder,
        count=count,
        classes=CLASSES,
        cores=setting.cores,
    )
    kilobytes = sum(Path(path).stat().st_size for path in paths) / count / 1000
    trial.note(
        f"{count:,} JPEG files of {WIDTH} x {HEIGHT} and {kilobytes:.0f} kB, through {BACKBONE} at "
        f"{sizes.backbone_side} pixels; the goal on an H100 is 5,000 a second"
    )
    with Daemon(trial, setting.one_device, has_backbone=True) as daemon:
        start = time.perf_counter()
        dataset = daemon.client.submit(f"server:{folder}", name="timed", progress=False)
        trial.note(f"submitting them took {time.perf_counter() - start:.2f} s, which is not counted")
        # With one epoch of this recipe, the job is little more than the baseline's work.
        job = train(daemon, dataset, encoder=BACKBONE, size=sizes.backbone_side, recipe="paper", epochs=1)
        trial.note(
            f"HACK: {count / job.seconds:,.0f} photos a second in {daemon.precision_of(job.model)}, with "
            f"{'random' if setting.random_weights else 'real'} weights, for a whole job of one epoch ({job.stages()})"
        )

    timed = paths[: sizes.baseline_photos]
    measured = time_pytorch(trial, "photos", paths=timed, side=sizes.backbone_side)
    trial.note(
        f"PyTorch: {len(timed) / measured['seconds']:,.0f} photos a second in {measured['precision']}, with random "
        f"weights, for the features of {len(timed):,} of them, decoded on {setting.cores} cores"
    )
    trial.note(ratio(job.seconds / count, measured["seconds"] / len(timed)))
