"""Schemathesis makes requests from the OpenAPI file, and checks a real daemon's answers against it."""

import io
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import requests
import schemathesis
from daemon import Daemon, run
from PIL import Image
from web import LISTEN, fetch

HERE = Path(__file__).parent
os.environ["PATH"] = f"{Path(os.environ['HACK_TEST_BUILD']) / 'bin'}{os.pathsep}{os.environ['PATH']}"
os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"
EXAMPLES = os.environ.get("HACK_TEST_EXAMPLES", "50")
SEED = os.environ.get("HACK_TEST_SEED", "0")
IMAGES = np.random.default_rng(0).integers(0, 256, (61, 28, 28), np.uint8)
# With these, made-up fields reach the operations, where made-up names would only be not found.
REAL_NAMES = {"project": "default", "model": "photos", "dataset": "photos"}
pytestmark = pytest.mark.filterwarnings("ignore::hack.HackWarning")


@pytest.fixture
def served(tmp_path: Path) -> Iterator[tuple[Daemon, str]]:
    """A daemon with a model, and its admin's token. It has no import root, and can download no weights."""
    token = run("hackd", "token", "add", "a", "--role", "admin", "--tokens", tmp_path / "tokens").stdout.strip()
    (tmp_path / "weights").mkdir()
    flags = ["--tokens", tmp_path / "tokens", "--weights-dir", tmp_path / "weights", "--cores", 1]
    with Daemon(tmp_path, *LISTEN, *flags) as daemon:
        with daemon.client(token=token) as client:
            client.rank(IMAGES[:60], ["a", "b"] * 30, name="photos", epochs=1, progress=False)
        model = f"{daemon.url}/v1/projects/default/models/photos"
        assert fetch(f"{model}:setAlias", {"alias": "prod"}, token=token).code == 200
        assert (
            fetch(f"{model}:decide", {"decisions": [{"id": "0", "verdict": "VERDICT_DROP"}]}, token=token).code == 200
        )
        yield daemon, token
        assert daemon.process.poll() is None, daemon.log()[-2000:]


def with_names(document: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    """The OpenAPI file with these variables of its paths filled in."""
    paths = {}
    for template, entries in document["paths"].items():
        # A watch lasts as long as its job, and one that is made up here may be long.
        fixed = names | ({"job": "1"} if template.endswith(":watch") else {})
        references = [{"$ref": f"#/components/parameters/{name}"} for name in fixed]
        path = template
        for name, value in fixed.items():
            path = path.replace(f"{{{name}}}", value)
        paths[path] = {
            method: entry | {"parameters": [each for each in entry.get("parameters", []) if each not in references]}
            for method, entry in entries.items()
        }
    return document | {"paths": paths}


@pytest.mark.parametrize("names", [{}, REAL_NAMES], ids=["any names", "real names"])
def test_schemathesis_finds_nothing(served: tuple[Daemon, str], tmp_path: Path, names: dict[str, str]) -> None:
    daemon, token = served
    file = tmp_path / "openapi.json"
    file.write_text(json.dumps(with_names(fetch(f"{daemon.url}/openapi.json").json, names)))
    command = [sys.executable, "-m", "schemathesis.cli", "--config-file", str(HERE / "schemathesis.toml")]
    command += ["run", str(file), "--url", daemon.url, "--header", f"Authorization: Bearer {token}", "--checks", "all"]
    command += ["--max-examples", EXAMPLES, "--seed", SEED, "--suppress-health-check", "too_slow"]
    command += ["--exclude-method", "DELETE"] if names else []  # or the real names would soon name nothing
    env = os.environ | {"SCHEMATHESIS_HOOKS": str(HERE / "json_lines.py")}
    assert subprocess.run(command, cwd=tmp_path, env=env, check=False).returncode == 0


@pytest.mark.parametrize(
    "verb", ["score", "batchScore", "findSimilar", "explain?withPicture=true", "inspect", "selectNew?count=1"]
)
def test_the_answer_about_a_real_image_fits_its_schema(served: tuple[Daemon, str], verb: str) -> None:
    """Made-up bytes are never an image, so Schemathesis does not see these answers by itself."""
    daemon, token = served
    file = io.BytesIO()
    Image.fromarray(IMAGES[60]).save(file, "PNG")
    url, headers = f"{daemon.url}/v1/projects/default/models/photos:{verb}", {"Authorization": f"Bearer {token}"}
    answer = requests.post(url, file.getvalue(), headers=headers, timeout=120)
    assert answer.status_code == 200, answer.text
    path = f"/v1/projects/{{project}}/models/{{model}}:{verb.partition('?')[0]}"
    schemathesis.openapi.from_url(f"{daemon.url}/openapi.json")[path]["POST"].validate_response(answer)
