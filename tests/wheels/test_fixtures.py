"""What each release left in tests/releases/, opened by the wheels' daemon on their torch."""

from pathlib import Path

import pytest
from environment import Environment
from release import Release, printed, releases
from test_releases import (
    assert_same_answers,
    assert_same_ranking,
    assert_same_scores,
    cancel_jobs,
    models_of,
    open_data_folder,
)

pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")


@pytest.mark.parametrize("release", releases(), ids=lambda release: release.name)
def test_stored_and_imported_models_keep_their_norms(installed: Environment, release: Release, tmp_path: Path) -> None:
    installed.output("hackd", "fetch", "dinov2-small")
    with open_data_folder(release, tmp_path) as daemon:
        assert Path(f"/proc/{daemon.process.pid}/exe").resolve().is_relative_to(installed.prefix)
        assert_same_answers(daemon, release)
        cancel_jobs(daemon, release)
        for name in models_of(release, having="encoder"):
            assert_same_ranking(daemon, release, name)
            assert_same_scores(daemon, release, name, tmp_path)
        for name in models_of(release, having="has_file"):
            printed(daemon, "model", "import", release.model_file(name, tmp_path), "--name", f"{name}-file")
            assert_same_scores(daemon, release, name, tmp_path, f"{name}-file")
