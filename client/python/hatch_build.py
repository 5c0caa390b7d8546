"""Generates the `hack.v1` messages from the repository's proto files, whenever the package is built."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateMessages(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if (root / "PKG-INFO").exists():  # a source distribution holds them already
            return
        protos, source = root.parents[1] / "proto", root / "src"
        flags = [f"--proto_path={protos}", f"--python_out={source}", f"--pyi_out={source}"]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *flags, *protos.glob("hack/v1/*.proto")], check=True)
        (source / "hack/v1/__init__.py").touch()
