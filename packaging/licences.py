"""Copies the licences of what a wheel links statically out of the toolchain's conda packages.

usage: licences.py FOLDER LIBRARIES, with the toolchain's own Python. LIBRARIES is an environment of
wheel-libraries.yml.
"""

import json
import shutil
import sys
from pathlib import Path

PACKAGES = ("cli11", "dlpack", "fmt", "libhwy", "nlohmann_json", "tomlplusplus")
SANITIZERS = "compiler-rt22_linux-64"


def licences_of(package: str, environment: str = sys.prefix) -> Path:
    [record] = Path(environment, "conda-meta").glob(f"{package}-[0-9]*.json")
    folder = Path(json.loads(record.read_text())["extracted_package_dir"], "info/licenses")
    if not folder.is_dir():
        sys.exit(f"{folder} is gone from conda's cache: delete {environment}, and build again")
    return folder


def main(out: Path, libraries: str) -> None:
    sources = {package: licences_of(package) for package in PACKAGES}
    sources["compiler-rt"] = licences_of(SANITIZERS) / "compiler-rt"
    sources["libstdc++"] = Path(sys.prefix, "share/licenses/libstdc++")
    sources["libffi"] = licences_of("libffi", libraries)
    for name, source in sources.items():
        shutil.copytree(source, out / name, dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
