"""Trains each recipe and encoder twice, and checks the ranking and that the second is the same."""

from hack import Row
from hack_daemon.prove.cases import Case, backbone_case, cases_without_backbone
from hack_daemon.prove.daemon import Daemon
from hack_daemon.prove.jobs import train
from hack_daemon.prove.rankings import fullest_half, norm_span, place_gap
from hack_daemon.prove.trial import Trial

# Training spreads a class evenly over the disk, up to a norm of 2. An encoder that learns nothing leaves it in a clump.
MOST_IN_ONE_HALF = 0.85
LEAST_NORM_SPAN = 0.3


def check_ranking(trial: Trial, case: Case, rows: list[Row]) -> None:
    classes = [[row for row in rows if row.class_name == name] for name in {row.class_name for row in rows}]
    if case.options.get("recipe") != "paper":  # that one may put what it does not recognise in the centre
        last = [row for members in classes for row in members[-sum(map(case.is_planted, members)) :]]
        found = sum(map(case.is_planted, last))
        trial.check(found == len(last), f"{case.name}: {found} of {len(last)} planted inputs rank last")
    sound = [[row for row in members if not case.is_planted(row)] for members in classes]
    half, span = max(map(fullest_half, sound)), min(map(norm_span, sound))
    trial.check(
        half <= MOST_IN_ONE_HALF and span >= LEAST_NORM_SPAN,
        f"{case.name}: {half:.0%} of a class lies in one half of the disk (at most {MOST_IN_ONE_HALF:.0%}), "
        f"and its norms span {span:.2f} (at least {LEAST_NORM_SPAN})",
    )


def check_case(daemon: Daemon, case: Case) -> None:
    trial = daemon.trial
    with trial.step(case.name):
        dataset = case.submit(daemon)
        model = train(daemon, dataset, **case.options).model
        check_ranking(trial, case, rows := model.ranking())
        if not (case.has_backbone and trial.setting.random_weights):
            model.export(case.model_file(trial.setting))
        gap = place_gap(rows, train(daemon, dataset, **case.options).model.ranking())
        trial.check(gap == 0, f"{case.name}: with the same seed again, norms and points differ by {gap:.2g}")


def run(trial: Trial) -> None:
    setting = trial.setting
    with trial.step("without a backbone"), Daemon(trial, setting.device) as daemon:
        for case in cases_without_backbone(setting.sizes):
            check_case(daemon, case)
    with Daemon(trial, setting.device, has_backbone=True) as daemon:
        check_case(daemon, backbone_case(setting.sizes))
