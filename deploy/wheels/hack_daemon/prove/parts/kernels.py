"""Runs `hackd check`, which compares the training kernels with LibTorch on the CPU."""

from hack_daemon.prove.processes import ending, run_to_end
from hack_daemon.prove.trial import Trial

MOST_CARDS = 2  # each takes up to half a minute


def run(trial: Trial) -> None:
    setting = trial.setting
    device = setting.device if setting.cards <= MOST_CARDS else setting.one_device
    if device != setting.device:
        trial.note(f"there is no time for all {setting.cards} cards, so this is the first; --device names another")
    command = [setting.programs / "hackd", "check", "--device", device]
    status, printed = run_to_end(command, trial.new_log("hackd check"))
    trial.check(status == 0, f"hackd check ended with {ending(status)}")
    trial.note(printed)
