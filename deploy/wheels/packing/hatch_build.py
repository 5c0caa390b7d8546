"""Tags a wheel as one of native programs, which suit any Python."""

from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class TagAsNative(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build_data.update(tag="py3-none-manylinux_2_28_x86_64", pure_python=False)
