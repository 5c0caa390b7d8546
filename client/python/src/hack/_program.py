"""Where hackctl is."""

import shutil
import sysconfig


def find_hackctl() -> str | None:
    """This environment's own comes first. It is not on PATH unless the environment was activated."""
    return shutil.which("hackctl", path=sysconfig.get_path("scripts")) or shutil.which("hackctl")
