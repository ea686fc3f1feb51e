"""From the paths that a user gives to the scenes that they hold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ecohealth.errors import InputError, Problems, listing
from ecohealth.raster.source import RasterFile, RasterSource, as_raster_file
from ecohealth.scenes import landsat, modis, plain, sentinel
from ecohealth.scenes.files import (
    RASTERS,
    SceneFile,
    at_path,
    in_archive,
    in_folder,
    is_archive,
    on_disk,
)
from ecohealth.scenes.headers import check_band, read_headers
from ecohealth.scenes.scene import Scene
from ecohealth.tables.paths import local_path

Reader = Callable[[str, Sequence[SceneFile]], list[Scene]]
Key = tuple[Reader, str]
"""A product's reader, and what the files of one of its scenes have in common."""

# Passing over these would leave a scene out of a composite unseen.
UNFINISHED, OTHER_ARCHIVES = (".crdownload", ".part", ".partial"), (".rar", ".7z")
EXPECTED = (
    "Give Landsat Collection 2, Sentinel-2 L2A or MOD13 scenes with their files under their own "
    "names. `ecohealth ndvi` also takes other bands as --red and --nir, or one stack with "
    "--red-band and --nir-band."
)


def holds_scenes(paths: Sequence[Path]) -> bool:
    """Whether the paths name scenes rather than a ready NDVI raster. Only names are looked at."""
    try:
        return any(_holds_scenes(path) for path in paths)
    except InputError:
        return True  # find_scenes will say what is wrong with the archive.


def _holds_scenes(path: Path) -> bool:
    return any(
        # A compressed tar takes long to list.
        landsat.PRODUCT.search(file.name) or any(map(_key, in_archive(file.path)))
        if is_archive(file.name)
        else _key(file)
        for file in at_path(path)
    )


def find_scenes(paths: Sequence[Path]) -> list[Scene]:
    """The scenes in folders, archives and loose files, by date. Every fault is reported at once.

    Any one file of a scene stands for the whole scene.
    """
    problems = Problems()
    groups = _grouped(paths, problems)
    scenes: list[Scene] = []
    for (read, key), members in groups.items():
        with problems.gather():
            for scene in read(key, members):
                with problems.gather():
                    _check(scene)
                    scenes.append(scene)
    problems.raise_any()
    if not scenes:
        if len(paths) == 1 and paths[0].suffix.lower() in (*RASTERS, ".vrt", ".dat"):
            with on_disk(paths[0]).open() as dataset:
                check_band(dataset, on_disk(paths[0]))  # A stack has its own message.
        raise InputError(f"No scene was found in {listing(paths) or 'the paths'}. {EXPECTED}")
    return sorted(scenes, key=lambda scene: (scene.date, scene.name, scene.files))


def plain_scene(
    red: RasterSource,
    nir: RasterSource,
    *,
    scale: float | None = None,
    offset: float | None = None,
) -> Scene:
    """Two rasters as a scene, in which reflectance is the stored number × `scale` + `offset`.

    Without these two, each raster's description or tags apply. Untagged bands of a known product
    are read as that product, with its cloud mask.
    """
    given = {"scale": scale, "offset": offset}
    red, nir = (described(source, **given) for source in (red, nir))
    members = (plain.member_of(red), plain.member_of(nir))
    scene = None
    is_scaled = (red.scale, red.offset, nir.scale, nir.offset) != (None,) * 4
    if not is_scaled and not all(map(plain.is_tagged, members)):
        scene = _product_scene(members)
    scene = scene or plain.read_scene(red, nir)
    read_headers(scene)
    return scene


def described(source: RasterSource, **facts: Any) -> RasterFile:
    """The raster's description, with the facts that are not None put into it."""
    given = {key: fact for key, fact in facts.items() if fact is not None}
    return replace(as_raster_file(source), **given)


def _product_scene(members: tuple[SceneFile, SceneFile]) -> Scene | None:
    key = _key(members[0])
    if not key or key != _key(members[1]) or members[0].path == members[1].path:
        return None
    if any(member.inside for member in members):  # Packed alone, a band has no mask beside it.
        return None
    read, name = key
    scenes = read(name, _grouped([members[0].path], Problems())[key])
    given = {member.path: member for member in members}
    for scene in scenes:
        if [band.member.path for band in scene.bands] == [member.path for member in members]:
            return scene.with_rasters(
                lambda one: given.get(one.path) or replace(one, crs=members[0].crs)
            )
    raise InputError(
        f"{members[0]} and {members[1].name} are not this scene's red and near-infrared bands, "
        f"which are {' and '.join(band.member.name for band in scenes[0].bands)}. "
        "Give those, in that order, or give --scale and --offset too."
    )


def _key(member: SceneFile) -> Key | None:
    for product in (landsat, modis, sentinel):
        if key := product.scene_key(member):
            return product.read_scenes, key
    return None


def _grouped(paths: Sequence[Path], problems: Problems) -> dict[Key, list[SceneFile]]:
    """The files of each scene that the paths reach, those that they do not name included."""
    groups: dict[Key, dict[SceneFile, None]] = defaultdict(dict)
    for path in paths:
        with problems.gather():
            for member in _members(path, problems):
                if key := _key(member):
                    groups[key][member] = None
    listed = cache(lambda folder, deep: _by_key(in_folder(folder, deep=deep)))
    for key, members in groups.items():
        first = next(iter(members))
        if not first.inside:
            deep = key[0] is sentinel.read_scenes
            with problems.gather():
                members |= dict.fromkeys(
                    listed(Path(key[1]) if deep else first.path.parent, deep)[key]
                )
    return {key: sorted(members, key=str) for key, members in groups.items()}


def _by_key(members: Iterable[SceneFile]) -> dict[Key | None, list[SceneFile]]:
    groups = defaultdict(list)
    for member in members:
        groups[_key(member)].append(member)
    return groups


def _members(path: Path, problems: Problems) -> list[SceneFile]:
    members = []
    for file in at_path(local_path(path)):
        with problems.gather():
            if file.name.lower().endswith(UNFINISHED):
                raise InputError(f"{file}: this download is unfinished. Finish it, or delete it.")
            if file.name.lower().endswith(OTHER_ARCHIVES):
                raise InputError(f"{file}: only tar and zip are read. Unpack it, and move it away.")
            members += _archived(file.path) if is_archive(file.name) else [file]
    if path.is_dir():
        _refuse_strangers(path, members)
    return members


def _archived(archive: Path) -> list[SceneFile]:
    members = in_archive(archive)
    inner = [member.inside for member in members if is_archive(member.name)]
    if inner and not any(map(_key, members)):
        raise InputError(f"{archive}: it holds other archives ({listing(inner)}). Unpack it once.")
    _refuse_strangers(archive, members)
    return members


def _refuse_strangers(path: Path, members: Sequence[SceneFile]) -> None:
    """A folder of rasters that are of no scene must not drop out of a composite unseen."""
    rasters = [member.name for member in members if member.name.lower().endswith(RASTERS)]
    if rasters and not any(map(_key, members)):
        raise InputError(f"{path}: {listing(rasters, most=3)} are of no known scene. {EXPECTED}")


def _check(scene: Scene) -> None:
    # MOD13 is already the clearest view of its period, and Level-1 has not always had a mask.
    if scene.level == "surface" and len(scene.bands) == 2 and not scene.quality:
        mask = "SCL" if scene.sensor == sentinel.SENSOR else "QA_PIXEL"
        raise InputError(
            f"{scene.bands[0].member}: its cloud mask, the {mask} file, is missing. Put it beside "
            "the bands, or give these to `ecohealth ndvi` as --red and --nir, clouds and all."
        )
    if all(member.address for member in scene.rasters):
        read_headers(scene)
