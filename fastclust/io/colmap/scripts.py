"""The scripts that run COLMAP, for a POSIX shell and for Windows.

They use no GPU unless ``COLMAP_GPU`` is 1, since builds without CUDA need a display for that. The
options for it changed their names, so a script asks the program which ones it has.
"""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

SCRIPT = "reconstruct.bat" if os.name == "nt" else "reconstruct.sh"

SH_HEAD = """\
#!/bin/sh
# Reconstructs one scene. COLMAP may be set to the program's path, and COLMAP_GPU to 1.
set -eu
scene=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd)
images={root}
colmap=${{COLMAP:-colmap}} gpu=${{COLMAP_GPU:-0}}
[ "$gpu" = 1 ] || export QT_QPA_PLATFORM=offscreen
case $("$colmap" feature_extractor --help 2>&1) in
    *FeatureExtraction.use_gpu*) prefix=Feature ;;
    *) prefix=Sift ;;
esac
work=$scene{work}
mkdir -p "$work"
"""
BAT_HEAD = """\
@echo off
rem Reconstructs one scene. COLMAP may be set to the program's path, and COLMAP_GPU to 1.
setlocal
chcp 65001 >nul
set "scene=%~dp0."
set "images={root}"
if not defined COLMAP set "COLMAP=colmap"
set "gpu=0"
if defined COLMAP_GPU set "gpu=%COLMAP_GPU%"
set "prefix=Sift"
call "%COLMAP%" feature_extractor --help 2>&1 | findstr "FeatureExtraction.use_gpu" >nul
if not errorlevel 1 set "prefix=Feature"
set "work=%scene%{work}"
if not exist "%work%" mkdir "%work%"
"""
SH_ALL = """\
#!/bin/sh
# Reconstructs every scene, and goes on after one that fails.
status=0
folder=$(dirname -- "$0")
for scene in {scenes}; do
    sh "$folder/$scene/reconstruct.sh" || {{ echo "Scene $scene failed." >&2; status=1; }}
done
exit $status
"""
BAT_ALL = """\
@echo off
rem Reconstructs every scene, and goes on after one that fails.
setlocal
set "status=0"
pushd "%~dp0"
{calls}
popd
exit /b %status%
"""


class Plan(NamedTuple):
    """What one scene's script does.

    Attributes
    ----------
    root
        The folder that the names of images lead from.
    work
        The subfolder for the database and the models; empty for the scene's folder itself.
    lists
        The names of the files that list the images, and whether those in each share a camera.
    """

    root: PurePath
    work: str
    lists: dict[str, bool]
    has_masks: bool


def scene_script(plan: Plan, *, windows: bool = os.name == "nt") -> bytes:
    """Return the script that reconstructs one scene."""
    if not windows:
        head = SH_HEAD.format(root=shlex.quote(str(plan.root)), work=plan.work and f"/{plan.work}")
        steps = (" \\\n    ".join(step) for step in _steps(plan, "${{{}}}"))
        return os.fsencode(head + "".join(f'"$colmap" {step}\n' for step in steps))
    # A root with a backslash at its end would escape the quote after it.
    root = plan.root.as_posix().replace("%", "%%")
    head = BAT_HEAD.format(root=root, work=plan.work and f"\\{plan.work}")
    # COLMAP may be a batch file, and `call` expands twice: so leave each path to the second time.
    steps = (" ".join(step) for step in _steps(plan, "%%{}%%"))
    return _batch(
        head + "".join(f'call "%COLMAP%" {s}\nif errorlevel 1 exit /b 1\n' for s in steps)
    )


def overall_script(scenes: Iterable[int], *, windows: bool = os.name == "nt") -> bytes:
    """Return the script that runs those of all `scenes`."""
    if not windows:
        return SH_ALL.format(scenes=" ".join(map(str, scenes))).encode()
    calls = (f'call {scene}\\reconstruct.bat\nif errorlevel 1 set "status=1"' for scene in scenes)
    return _batch(BAT_ALL.format(calls="\n".join(calls)))


def command(script: Path) -> str:
    """Return the line that runs a script, also on a drive that lets no file be executable."""
    if os.name == "nt":
        return f'cmd /c call "{script}"'
    return shlex.join(["sh", str(script)])


def _steps(plan: Plan, variable: str) -> Iterator[Sequence[str]]:
    scene, images, work = map(variable.format, ("scene", "images", "work"))
    prefix, gpu = map(variable.format, ("prefix", "gpu"))
    database, root = f'--database_path "{work}/database.db"', f'--image_path "{images}"'
    masks = [f'--ImageReader.mask_path "{scene}/../masks"'] * plan.has_masks
    for name, is_shared in plan.lists.items():
        yield (
            f"feature_extractor {database} {root}",
            f'--image_list_path "{scene}/{name}"',
            f"--ImageReader.single_camera{'' if is_shared else '_per_image'} 1",
            *masks,
            f"--{prefix}Extraction.use_gpu {gpu}",
        )
    yield (
        f"matches_importer {database}",
        f'--match_list_path "{scene}/pairs.txt" --match_type pairs',
        f"--{prefix}Matching.use_gpu {gpu}",
    )
    yield (f"mapper {database} {root}", f'--output_path "{work}"')


def _batch(text: str) -> bytes:
    return text.replace("\n", "\r\n").encode(errors="surrogatepass")
