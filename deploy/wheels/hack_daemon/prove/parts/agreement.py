"""Compares the device's scores with those of a daemon on the CPU."""

import numpy as np
from numpy.typing import NDArray

import hack
from hack_daemon.prove.cases import NEW_SEED, Case, backbone_case, cases_without_backbone
from hack_daemon.prove.daemon import Daemon
from hack_daemon.prove.jobs import train
from hack_daemon.prove.rankings import norm_gap
from hack_daemon.prove.trial import Trial

FLOAT32_TOLERANCE = 0.001  # in norm
HALF_PRECISION_TOLERANCE = 0.1
LEAST_COSINE = 0.999
NEW_INPUTS = 14  # of each class, beside the planted ones


def leave_models(trial: Trial, cases: list[Case]) -> list[Case]:
    """Trains those that no earlier part has left a file for. Returns the cases that then have one."""
    setting = trial.setting
    if missing := [case for case in cases if not case.model_file(setting).exists()]:
        with Daemon(trial, setting.device) as daemon:
            for case in missing:
                with trial.step(f"training {case.name}"):
                    train(daemon, case.submit(daemon), **case.options).model.export(case.model_file(setting))
    return [case for case in cases if case.model_file(setting).exists()]


def compare_scores(trial: Trial, cases: list[Case]) -> None:
    """Through replicas, because a daemon that trains leaves a card in exclusive-process mode to its jobs."""
    if not (cases := leave_models(trial, cases)):
        return
    files = [case.model_file(trial.setting) for case in cases]
    scores: dict[str, hack.Rows] = {}
    with Daemon(trial, trial.setting.device, serves=files) as daemon:
        for case in cases:
            with trial.step(f"{case.name} on {trial.setting.device}"):
                scores[case.name] = daemon.client.model(case.name).score(*case.inputs(NEW_INPUTS, NEW_SEED))
    with Daemon(trial, "cpu", serves=files) as daemon:
        for case in (case for case in cases if case.name in scores):
            with trial.step(f"{case.name} on the CPU"):
                model = daemon.client.model(case.name)
                gap = norm_gap(scores[case.name], model.score(*case.inputs(NEW_INPUTS, NEW_SEED)))
                precision = daemon.precision_of(model)
                tolerance = FLOAT32_TOLERANCE if precision == "float32" else HALF_PRECISION_TOLERANCE
                trial.check(
                    gap <= tolerance,
                    f"{case.name}, {precision}: norms differ from the CPU's by {gap:.2g} (at most {tolerance})",
                )


def features_on(trial: Trial, device: str, case: Case) -> tuple[NDArray[np.float64], str]:
    """Returns unit vectors in the order of the inputs, and the precision that they were made in."""
    with Daemon(trial, device, has_backbone=True) as daemon:
        model = train(daemon, case.submit(daemon), **case.options).model
        features = model.embeddings()[np.argsort([int(row.path) for row in model.ranking()])].astype(np.float64)
        return features / np.linalg.norm(features, axis=1, keepdims=True), daemon.precision_of(model)


def compare_features(trial: Trial, case: Case) -> None:
    """A model with random weights cannot be exported, so each daemon trains its own."""
    own, precision = features_on(trial, trial.setting.device, case)
    reference, _ = features_on(trial, "cpu", case)
    cosines = own @ reference.T
    least, others = float(cosines.diagonal().min()), np.median(cosines[~np.eye(len(own), dtype=bool)])
    trial.check(
        least >= LEAST_COSINE,
        f"{case.name}, {precision}, random weights: the least cosine with the CPU's features is {least:.6f} "
        f"(at least {LEAST_COSINE}); two different photos usually have {others:.3f}",
    )


def run(trial: Trial) -> None:
    setting = trial.setting
    cases, backbone = cases_without_backbone(setting.sizes), backbone_case(setting.sizes)
    with trial.step("comparing scores"):
        compare_scores(trial, cases if setting.random_weights else [*cases, backbone])
    if setting.random_weights:
        compare_features(trial, backbone)
