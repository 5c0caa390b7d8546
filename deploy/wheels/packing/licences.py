"""Gathers the licences of the conda packages that a wheel takes files from."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# GCC's runtime libraries may ship with any program. Their packages have the exception's text, and not the GPL's.
GCC_LICENCE = "GPL-3.0-only WITH GCC-exception-3.1"
GPL_TEXT = Path(__file__).with_name("GPL-3.0.txt")
PUBLIC_DOMAIN = "blessing"  # SQLite's

HEADING = """\
HACK is under the MIT licence, in LICENSE. This wheel also holds parts of the packages below, as conda-forge
built them. Each stays under its own licence, whose text is in bundled/ under its name. A library is a file of
its own in lib/hack, and can be replaced there. conda-forge's recipe for a package names its source code.
"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    build: str
    licence: str
    unpacked: Path  # in conda's cache
    files: list[Path]  # as installed

    def licence_texts(self) -> list[tuple[Path, Path]]:
        """Each file, and a name for it. Some packages install more, for the code that is compiled into them."""
        recorded = self.unpacked / "info/licenses"
        texts = [(file, file.relative_to(recorded)) for file in recorded.rglob("*") if file.is_file()]
        if self.licence == GCC_LICENCE:
            texts.append((GPL_TEXT, Path(GPL_TEXT.name)))
        if not texts and self.licence != PUBLIC_DOMAIN:
            raise SystemExit(f"{recorded} is missing; if conda's cache was cleaned, remove .tools/wheel")
        return texts + [(file, Path(*file.parts[-2:])) for file in self.files if file.match("share/licenses/*/*")]


def installed_packages(prefix: Path) -> list[Package]:
    records = [json.loads(path.read_text()) for path in sorted(prefix.glob("conda-meta/*.json"))]
    return [
        Package(
            record["name"],
            record["version"],
            record["build"],
            record.get("license", ""),
            Path(record["extracted_package_dir"]),
            [prefix / file for file in record["files"]],
        )
        for record in records
    ]


def write_licences(packages: Iterable[Package], folder: Path) -> None:
    """Refuses a package that is under the GPL."""
    lines = [HEADING]
    for package in packages:
        if "GPL" in package.licence.replace("LGPL", "") and package.licence != GCC_LICENCE:
            raise SystemExit(f"{package.name} is under {package.licence}, which would bind the whole wheel")
        for text, name in package.licence_texts():
            target = folder / "bundled" / package.name / "-".join(name.parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, target)
        lines.append(f"{package.name} {package.version} ({package.build}): {package.licence}")
    (folder / "NOTICE").write_text("\n".join(lines) + "\n")
