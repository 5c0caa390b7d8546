"""dev/layers.py, on small trees."""

import subprocess
import sys

import layers
import pytest


def faults(*includes):
    """Each argument is a file and the header that it includes."""
    texts = {header: "" for _, header in includes if not header.endswith(".pb.h")}
    for file, header in includes:
        texts[file] = texts.get(file, "") + f'#include "{header}"\n'
    return list(layers.faults(texts))


def test_what_follows_the_layers_passes():
    assert not faults(
        ("client/main.cc", "client/command_line.h"),
        ("client/main.cc", "client/output/rows.h"),
        ("client/output/rows.h", "proto/wire/text.h"),
        ("client/output/rows.h", "hack/v1/images.pb.h"),
        ("server/jobs/plan.h", "core/gpu/gpu.h"),
        ("server/jobs/plan.h", "proto/wire/text.h"),
        ("core/gpu/cuda/runtime.cc", "core/gpu/gpu.h"),
        ("core/gpu/gpu.h", "core/gpu/cuda/kernels.h"),
        ("tests/e2e/api_test.cc", "server/daemon.h"),
    )


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("client/output/rows.cc", "core/gpu/gpu.h"),
        ("client/main.cc", "server/jobs/plan.h"),
        ("server/main.cc", "client/output/rows.h"),
        ("proto/wire/text.cc", "core/gpu/gpu.h"),
        ("core/gpu/gpu.h", "server/jobs/plan.h"),
        ("core/gpu/gpu.h", "proto/wire/text.h"),
        ("core/gpu/gpu.h", "hack/v1/images.pb.h"),
        ("server/jobs/plan.cc", "tests/core/pictures.h"),
    ],
)
def test_an_include_against_the_layers_is_named(file, header):
    (fault,) = faults((file, header))
    assert fault.startswith(f"{file}:1: ")
    assert "may not depend on" in fault


def test_a_folder_may_not_include_what_sits_on_top():
    (fault,) = faults(("server/jobs/plan.cc", "server/daemon.h"))
    assert "sit on top" in fault


def test_a_cycle_is_named_with_an_include_for_each_step():
    steps = [("core/a/x.cc", "core/b/y.h"), ("core/b/deep/y.cc", "core/c/z.h"), ("core/c/z.cc", "core/a/x.h")]
    (fault,) = faults(*steps, ("core/d/w.cc", "core/a/x.h"))
    assert {line.strip() for line in fault.splitlines()[1:]} == {f"{file}:1: includes {used}" for file, used in steps}


def test_every_cycle_is_named():
    pairs = ["ab", "ba", "cd", "dc"]
    assert len(faults(*((f"server/{user}/x.cc", f"server/{used}/x.h") for user, used in pairs))) == 2


@pytest.mark.parametrize(
    ("line", "status"), [("#include <vector>", 0), ('#include "../../server/b.h"', 1), ("# include <server/b.h>", 1)]
)
def test_the_program_reads_any_spelling_of_an_include(line, status, tmp_path):
    texts = {"core/a/a.cc": line, "server/b.h": ""}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert subprocess.run([sys.executable, layers.__file__, *texts], cwd=tmp_path, check=False).returncode == status
