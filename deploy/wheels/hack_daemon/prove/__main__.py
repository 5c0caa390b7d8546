"""The command line of `hack-prove`."""

import argparse
import re
import signal
import sys
import tempfile
from pathlib import Path

from hack_daemon.prove.environment import find_programs, isolate
from hack_daemon.prove.report import Report
from hack_daemon.prove.schedule import PARTS, run_parts
from hack_daemon.prove.sizes import FULL, SMALL
from hack_daemon.prove.trial import FailureError, Setting


def device_name(text: str) -> str:
    if not re.fullmatch(r"cpu|cuda(:[0-9]{1,3})?", text):
        raise argparse.ArgumentTypeError(f"use cuda, cuda:N or cpu; not '{text}'")
    return text


def time_factor(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError(f"use a number above 0, or inf; not '{text}'")
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="hack-prove",
        description="Check HACK on a GPU, time it beside PyTorch, and write one file for a bug report. "
        "It uses no network, and takes under eight minutes. The exit status is 0 only if every check passes.",
    )
    add = parser.add_argument
    add("--device", type=device_name, default="cuda", help="cuda, cuda:N or cpu [cuda]")
    add("--out", type=Path, default=Path("hack-prove.txt"), metavar="FILE", help="the report [hack-prove.txt]")
    add("--small", action="store_true", help="use tiny data sets, whose times say nothing of the device")
    names = [part.name for part in PARTS[1:]]
    add("--only", nargs="+", choices=names, default=names, metavar="PART", help=f"run only these of {', '.join(names)}")
    add("--time-factor", type=time_factor, default=1.0, metavar="X", help="multiply the time limits; inf lifts them")
    add("--random-weights", action="store_true", help="give the backbone random weights even if it has real ones")
    add("--programs", type=Path, metavar="DIR", help="the folder of hackd and hackctl [beside Python, or on PATH]")
    arguments = parser.parse_args()
    if not arguments.out.parent.is_dir():
        parser.error(f"--out: there is no folder {arguments.out.parent}")
    return arguments


def prove(arguments: argparse.Namespace) -> bool:
    programs = find_programs(arguments.programs)
    parts = [PARTS[0], *(part for part in PARTS if part.name in arguments.only)]
    with tempfile.TemporaryDirectory(prefix="hack-prove-") as folder:
        isolate(programs, Path(folder))
        sizes = SMALL if arguments.small else FULL
        setting = Setting(programs, Path(folder), arguments.device, sizes, arguments.random_weights)
        report = Report(arguments.out, setting, [part.name for part in parts])
        try:
            run_parts(parts, setting, report, arguments.time_factor)
        finally:
            print(f"\n{report.summary()}\n\nThe report is in {arguments.out}.", flush=True)
    return report.has_passed()


def main() -> int:
    arguments = parse_arguments()
    # The daemons are in sessions of their own, so only this program's unwinding ends them.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        return 0 if prove(arguments) else 1
    except (FailureError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
