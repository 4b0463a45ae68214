"""What the programs and modules in a wheel need of their host."""

import re
import subprocess
import zipfile
from pathlib import Path

from .steps import must

NEWEST_GLIBC = (2, 28)
# glibc's own, and the unwinder.
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|resolv|gcc_s)|ld-linux-[\w-]+)\.so\.\d")


def check_elf_files(wheel: Path, folder: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    files = [f for f in folder.rglob("*") if f.is_file() and f.read_bytes()[:4] == b"\x7fELF"]
    must(bool(files), f"{wheel.name}, {wheel.stat().st_size / 1e6:.1f} MB: {len(files)} ELF files")
    for file in sorted(files):
        readelf = ["readelf", "--wide", "--dynamic", "--version-info", str(file)]
        text = subprocess.run(readelf, check=True, capture_output=True, text=True).stdout
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", text)
        glibc = max((int(a), int(b)) for a, b in re.findall(r"GLIBC_(\d+)\.(\d+)", text))
        must(
            glibc <= NEWEST_GLIBC
            and all(map(SYSTEM_LIBRARY.fullmatch, needed))
            and not re.search(r"GLIBCXX_|CXXABI_|\(R(UN)?PATH\)", text),
            f"{file.relative_to(folder)}: glibc {glibc[0]}.{glibc[1]}, {' '.join(needed)}",
        )
