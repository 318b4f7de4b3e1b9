"""Fill the ``colmap`` folder of an output."""

import itertools
import os
import sqlite3
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from fastclust.io.colmap.photos import ImageNames, Photo, inspect, lay_out
from fastclust.io.colmap.scripts import SCRIPT, Plan, command, overall_script, scene_script
from fastclust.io.colmap.stand_ins import drop_edited_links, write_masks, write_stand_ins
from fastclust.io.outcome import Outcome
from fastclust.io.owned import OwnedFolder
from fastclust.io.pictures import find_twins
from fastclust.io.state import State, address_of

FOLDER = "colmap"
STAND_INS = f"{FOLDER}/images"
MASKS = f"{FOLDER}/masks"
IMAGE_ROOT = f"{FOLDER}/image_root.txt"
BRIDGE_PHOTOS = 30  # On either side. More may find a link, and each pair takes COLMAP's time.


class Export(NamedTuple):
    """The command for each scene, the one that runs them all, and any notes for the user."""

    commands: list[str]
    overall: str
    notes: list[str]


def write_colmap(outcome: Outcome, folder: Path, state: State, n_jobs: int | None = -1) -> Export:
    """Write each scene's lists and script, and remove those of an earlier run that do not apply.

    A scene with no pair is left out. The `state` remembers how photos are named.
    """
    rows = [row for row in outcome.rows if row.cluster >= 0]
    if away := [row.name for row in rows if not os.path.exists(row.name)]:  # noqa: PTH110
        note = f"{folder / FOLDER} was left as it is, since {away[0]} cannot be reached."
        return Export([], "", [note])
    photos = _photos(outcome)
    pairs = _pairs(outcome, photos)
    scenes = {
        scene: {photos[row] for row in members}
        for scene, members in outcome.groups().items()
        if scene in pairs
    }
    export = Export([], "", [])
    with OwnedFolder(folder.resolve(), outcome.permissions) as owned:
        drop_edited_links(owned, STAND_INS)
        if scenes:
            layout = _lay_out(owned, set().union(*scenes.values()), state, n_jobs)
            masks = {photos[row]: outcome.masks.get(outcome.rows[row].name) for row in photos}
            for scene, members in scenes.items():
                has_masks = _write_masks(owned, layout, {p: masks[p] for p in members}, n_jobs)
                plan = _write_lists(owned, f"{FOLDER}/{scene}", layout, members, pairs[scene])
                script = scene_script(plan._replace(has_masks=has_masks))
                export.commands.append(_write_script(owned, f"{FOLDER}/{scene}", script))
                if plan.work:
                    export.notes.append(
                        f"COLMAP's database of scene {scene} holds photos that the scene no longer "
                        f"has, so its script works in {folder / FOLDER / str(scene) / plan.work}."
                    )
            export = export._replace(overall=_write_script(owned, FOLDER, overall_script(scenes)))
        owned.prune(FOLDER)
    return export


def _photos(outcome: Outcome) -> dict[int, Photo]:
    """Return the photo for each row in a scene. That of a RAW file is its JPEG, if it has one."""
    photos: dict[int, Photo] = {}
    for members in outcome.groups().values():
        paths = {row: outcome.rows[row].name for row in members}
        twins = find_twins(paths.values())
        photos |= {row: inspect(twins.get(path, path)) for row, path in paths.items()}
    return photos


def _pairs(outcome: Outcome, photos: dict[int, Photo]) -> dict[int, list[tuple[Photo, Photo]]]:
    """Return the pairs of each scene. A duplicate is paired with its original."""
    wanted = [(link.first, link.second) for link in outcome.links]
    if outcome.near_pairs is not None:
        wanted += outcome.near_pairs.tolist()
    originals: dict[int, int] = {}
    for row in sorted(photos):
        if (record := outcome.rows[row].record) is not None:
            wanted.append((originals.setdefault(record, row), row))

    scenes = [row.cluster for row in outcome.rows]
    wanted = [(a, b) for a, b in wanted if scenes[a] == scenes[b] >= 0]
    pairs = defaultdict(list)
    for a, b in [*wanted, *_bridges(outcome, wanted)]:
        if photos[a] != photos[b]:
            pairs[scenes[a]].append((photos[a], photos[b]))
    return pairs


def _bridges(outcome: Outcome, pairs: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Pair the parts of a scene that only a name joins with its main part. COLMAP may see more."""
    if not outcome.names:
        return
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(range(len(outcome.rows)))
    for pair in pairs:
        sets.merge(*pair)
    for members in outcome.groups().values():
        parts = defaultdict(list)
        for row in members:
            parts[sets[row]].append(row)
        main, *others = sorted(parts.values(), key=len, reverse=True)
        for part in others:
            yield from itertools.product(part[:BRIDGE_PHOTOS], main[:BRIDGE_PHOTOS])


def _lay_out(
    owned: OwnedFolder, photos: set[Photo], state: State, n_jobs: int | None
) -> ImageNames:
    """Name the photos as earlier runs did, and make a file wherever a name leads to none."""
    earlier = state.setting("colmap") or first_export(owned.folder)
    base = Path(earlier["base"]) if earlier else None
    ordered = sorted(photos, key=lambda photo: photo.path)
    layout = lay_out(ordered, owned.folder / STAND_INS, base, n_jobs)
    entries = {
        (layout.root / name).relative_to(owned.folder).as_posix(): photo
        for photo, name in layout.names.items()
        if layout.root / name != photo.path
    }
    write_stand_ins(owned, entries, n_jobs, convert_again=bool(earlier and earlier["is_stale"]))
    state.set_setting("colmap", {"base": str(layout.base), "is_stale": False})
    _write_lines(owned, IMAGE_ROOT, [str(layout.root)])
    return layout


def first_export(folder: Path) -> dict[str, Any] | None:
    """Return the setting for an export that has none, whose stand-ins may be decoded amiss."""
    with suppress(OSError):
        return {"base": os.fsdecode((folder / IMAGE_ROOT).read_bytes()[:-1]), "is_stale": True}
    return None


def _write_masks(
    owned: OwnedFolder, layout: ImageNames, masks: dict[Photo, str | None], n_jobs: int | None
) -> bool:
    """Write a mask for every photo of a scene if any has one, and tell whether so."""
    if has_masks := any(masks.values()):
        entries = {
            f"{MASKS}/{layout.names[photo]}.png": (
                photo.path,
                layout.root / layout.names[photo],
                mask,
            )
            for photo, mask in masks.items()
        }
        write_masks(owned, entries, n_jobs)
    return has_masks


def _write_lists(
    owned: OwnedFolder,
    folder: str,
    layout: ImageNames,
    photos: set[Photo],
    pairs: list[tuple[Photo, Photo]],
) -> Plan:
    """Write a scene's images, its pairs, and the images of each camera."""
    names = layout.names
    _write_lines(owned, f"{folder}/images.txt", images := {names[photo] for photo in photos})
    lines = {" ".join(sorted((names[a], names[b]))) for a, b in pairs}
    _write_lines(owned, f"{folder}/pairs.txt", lines)

    cameras: dict[Hashable, list[str]] = defaultdict(list)
    for photo in sorted(photos, key=names.__getitem__):
        cameras[photo.camera].append(names[photo])
    shared = [each for each in cameras.values() if len(each) > 1]
    lists = {f"camera-{number}.txt": each for number, each in enumerate(shared, 1)}
    if lone := [each[0] for each in cameras.values() if len(each) == 1]:
        lists["other-cameras.txt"] = lone
    for name, each in lists.items():
        _write_lines(owned, f"{folder}/{name}", each)
    is_shared = {name: each is not lone for name, each in lists.items()}
    return Plan(layout.root, _workspace(owned.folder / folder, images), is_shared, False)


def _workspace(scene: Path, images: set[str]) -> str:
    """Return the first folder whose database, if any, knows only `images`.

    COLMAP would put every image of a database into its model, and its files are not ours to change.
    """
    folders = itertools.chain([""], (f"attempt-{number}" for number in itertools.count(2)))
    return next(name for name in folders if _knows_only(scene / name / "database.db", images))


def _knows_only(database: Path, images: set[str]) -> bool:
    if not database.exists():
        return True
    address = f"{address_of(database)}?immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
        is_new = not connection.execute("SELECT 1 FROM sqlite_master").fetchone()
        return is_new or all(n in images for (n,) in connection.execute("SELECT name FROM images"))
    return False


def _write_lines(owned: OwnedFolder, name: str, lines: Iterable[str]) -> None:
    with owned.writing(name) as partial:
        partial.write_bytes(os.fsencode("".join(f"{line}\n" for line in sorted(lines))))


def _write_script(owned: OwnedFolder, folder: str, script: bytes) -> str:
    """Write a folder's script, which whoever may read it may run, and return its command."""
    with owned.writing(f"{folder}/{SCRIPT}") as partial:
        partial.write_bytes(script)
        with suppress(OSError):
            mode = partial.stat().st_mode
            partial.chmod(mode | (mode & 0o444) >> 2)
    return command(owned.folder / folder / SCRIPT)
