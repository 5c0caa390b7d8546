"""Times a job of MNIST's size with the default options, beside the reference in PyTorch."""

import numpy as np

from hack_daemon.prove.baseline import ratio, time_pytorch
from hack_daemon.prove.daemon import Daemon
from hack_daemon.prove.drawings import drawings
from hack_daemon.prove.jobs import train
from hack_daemon.prove.trial import Trial

SIDE = 28


def run(trial: Trial) -> None:
    setting, sizes = trial.setting, trial.setting.sizes
    classes = np.array([drawings(label, sizes.timed_class_images, SIDE, 0) for label in range(sizes.timed_classes)])
    labels = np.arange(len(classes)).repeat(sizes.timed_class_images)
    trial.note(f"{len(labels):,} images of {SIDE} x {SIDE} in {len(classes)} classes; the goal on an H100 is 5 s")
    with Daemon(trial, setting.one_device) as daemon:
        job = train(daemon, daemon.client.submit(np.concatenate(classes), labels, name="timed", progress=False))
        trial.note(f"HACK: {job.seconds:.2f} s for the whole job ({job.stages()})")

    np.save(file := setting.new_folder() / "classes.npy", classes)
    measured = time_pytorch(trial, "training", file=file, timed_classes=sizes.baseline_classes)
    seconds = measured["seconds"] * len(classes) / sizes.baseline_classes
    solver = "with SciPy's assignment" if measured["has_scipy"] else "with no assignment, since SciPy is absent"
    trial.note(f"PyTorch: {seconds:.2f} s, scaled up from {sizes.baseline_classes} of the classes, {solver}")
    trial.note(ratio(job.seconds, seconds))
