"""Fail if a compiled module in a folder imports a DLL that a Windows user may lack."""

import re
import subprocess
import sys
from pathlib import Path

# Python's own library, and what is part of every Windows from 10 on.
PRESENT = re.compile(r"(python3\d+|kernel32|ucrtbase|api-ms-win-crt-[\w-]+)\.dll")


def imports(module: Path) -> set[str]:
    """Return the names of the DLLs in a module's import table."""
    command = ["x86_64-w64-mingw32-objdump", "--private-headers", str(module)]
    headers = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {name.lower() for name in re.findall(r"DLL Name: (\S+)", headers)}


if __name__ == "__main__":
    modules = list(Path(sys.argv[1]).rglob("*.pyd"))
    needed = sorted(set().union(*map(imports, modules)))
    print(f"{len(modules)} modules import {', '.join(needed)}")
    if not needed:
        sys.exit("found no compiled module")
    if lacking := [name for name in needed if not PRESENT.fullmatch(name)]:
        sys.exit(f"users may lack {', '.join(lacking)}")
