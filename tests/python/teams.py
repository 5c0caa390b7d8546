"""Projects that each have one small data set, d."""

import numpy as np
from daemon import wait_until

ENDLESS = {"epochs": 1_000_000}
ROWS = np.random.default_rng(0).normal(size=(200, 16)).astype(np.float32)


def team(daemon, project, classes=1):
    client = daemon.client(project=project)
    client.submit(ROWS, np.arange(len(ROWS)) % classes, name="d", progress=False)
    return client


def wait_for_training(daemon, job, project):
    wait_until(lambda: (progress := daemon.progress(job, project)).stage == "fit" and progress.fraction > 0)


def log_of(daemon, job, project):
    return daemon.hackctl("--project", project, "job", "logs", job.id).stdout
