"""Finds the scenes in the folders, archives and files that the user names."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ecohealth.errors import InputError, Problems, listing
from ecohealth.raster.bands import choose_band
from ecohealth.raster.location import Location
from ecohealth.raster.source import SCENE_BAND, RasterFile, RasterSource, as_raster_file
from ecohealth.scenes import landsat, modis, plain, sentinel
from ecohealth.scenes.files import RASTERS, SceneFile, at_path, in_archive, in_folder, on_disk
from ecohealth.scenes.scene import Scene
from ecohealth.tables.paths import local_path

Reader = Callable[[str, Sequence[SceneFile]], list[Scene]]
Key = tuple[Reader, str]
"""A product's reader, and what the files of one of its scenes have in common."""

# If such files were skipped, a scene could be missing from a composite without notice.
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
        if file.is_archive
        else _key(file)
        for file in at_path(path)
    )


def find_scenes(paths: Sequence[Path]) -> list[Scene]:
    """Return the scenes, sorted by date. All problems are reported together.

    Any one file of a scene stands for the whole scene.
    """
    problems = Problems()
    groups = _grouped(paths, problems)
    scenes: list[Scene] = []
    for (read, key), files in groups.items():
        with problems.gather():
            for scene in read(key, files):
                with problems.gather():
                    scenes.append(_checked(scene))
    problems.raise_any()
    if not scenes:
        if len(paths) == 1 and paths[0].suffix.lower() in (*RASTERS, ".vrt", ".dat"):
            with on_disk(paths[0]).open() as dataset:
                # For a stack, this raises an error that lists the bands.
                choose_band(dataset, Location(paths[0]), RasterFile(paths[0]), None, SCENE_BAND)
        raise InputError(f"No scene was found in {listing(paths) or 'the paths'}. {EXPECTED}")
    return sorted(scenes, key=lambda scene: (scene.date, scene.name, scene.files))


def plain_scene(red: RasterFile, nir: RasterFile) -> Scene:
    """Make a scene of two rasters, scaled as each RasterFile or else its file's tags say.

    Untagged bands of a known product are read as that product, with its cloud mask.
    """
    files = (plain.file_of(red), plain.file_of(nir))
    scene = None
    is_scaled = (red.scale, red.offset, nir.scale, nir.offset) != (None,) * 4
    if not is_scaled and not all(map(plain.is_tagged, files)):
        scene = _product_scene(files, red.crs)
    return (scene or plain.read_scene(*files)).inspected()


def described(source: RasterSource, **facts: Any) -> RasterFile:
    """Return the source as a RasterFile, with each given field that is not None."""
    given = {key: fact for key, fact in facts.items() if fact is not None}
    return replace(as_raster_file(source), **given)


def _product_scene(files: tuple[SceneFile, SceneFile], crs: str | int | None) -> Scene | None:
    key = _key(files[0])
    if not key or key != _key(files[1]) or files[0].path == files[1].path:
        return None
    if any(file.inside for file in files):  # A band that is packed alone has no mask with it.
        return None
    read, name = key
    scenes = read(name, _grouped([files[0].path], Problems())[key])
    given = {file.path: file for file in files}
    for scene in scenes:
        if [band.file.path for band in scene.bands] == [file.path for file in files]:
            return scene.with_rasters(
                lambda one: given.get(one.path) or replace(one, given=RasterFile(one.path, crs=crs))
            )
    raise InputError(
        f"{files[0]} and {files[1].name} are not this scene's red and near-infrared bands, "
        f"which are {' and '.join(band.file.name for band in scenes[0].bands)}. "
        "Give those, in that order, or give --scale and --offset too."
    )


def _key(file: SceneFile) -> Key | None:
    for product in (landsat, modis, sentinel):
        if key := product.scene_key(file):
            return product.read_scenes, key
    return None


def _grouped(paths: Sequence[Path], problems: Problems) -> dict[Key, list[SceneFile]]:
    """Group the files by scene. A scene gets all its files, even if the paths name only one."""
    groups: dict[Key, dict[SceneFile, None]] = defaultdict(dict)
    for path in paths:
        with problems.gather():
            for file in _files_at(path, problems):
                if key := _key(file):
                    groups[key][file] = None
    listed = cache(lambda folder, deep: _by_key(in_folder(folder, deep=deep)))
    for key, files in groups.items():
        first = next(iter(files))
        if not first.inside:
            deep = key[0] is sentinel.read_scenes
            folder = Path(key[1]) if deep else first.path.parent
            with problems.gather():
                files |= dict.fromkeys(listed(folder, deep)[key])
    return {key: sorted(files, key=str) for key, files in groups.items()}


def _by_key(files: Iterable[SceneFile]) -> dict[Key | None, list[SceneFile]]:
    groups = defaultdict(list)
    for file in files:
        groups[_key(file)].append(file)
    return groups


def _files_at(path: Path, problems: Problems) -> list[SceneFile]:
    files = []
    for file in at_path(local_path(path)):
        with problems.gather():
            if file.name.lower().endswith(UNFINISHED):
                raise InputError(f"{file}: this download is unfinished. Finish it, or delete it.")
            if file.name.lower().endswith(OTHER_ARCHIVES):
                raise InputError(
                    f"{file}: only tar and zip are read. Unpack it, then move it away."
                )
            files += _archived(file.path) if file.is_archive else [file]
    if path.is_dir():
        _refuse_unknown_rasters(path, files)
    return files


def _archived(archive: Path) -> list[SceneFile]:
    files = in_archive(archive)
    inner = [file.inside for file in files if file.is_archive]
    if inner and not any(map(_key, files)):
        raise InputError(f"{archive}: it holds other archives ({listing(inner)}). Unpack it once.")
    _refuse_unknown_rasters(archive, files)
    return files


def _refuse_unknown_rasters(path: Path, files: Sequence[SceneFile]) -> None:
    """Otherwise a folder with renamed bands would be left out of a composite without notice."""
    rasters = [file.name for file in files if file.name.lower().endswith(RASTERS)]
    if rasters and not any(map(_key, files)):
        raise InputError(f"{path}: {listing(rasters, most=3)} belong to no known scene. {EXPECTED}")


def _checked(scene: Scene) -> Scene:
    # MOD13 is already the clearest view of its period, and Level-1 has not always had a mask.
    if scene.level == "surface" and len(scene.bands) == 2 and not scene.cloud_mask:
        mask = "SCL" if scene.sensor == sentinel.SENSOR else "QA_PIXEL"
        raise InputError(
            f"{scene.bands[0].file}: its cloud mask, the {mask} file, is missing. Put it beside "
            "the bands, or give them to `ecohealth ndvi` as --red and --nir to keep the clouds."
        )
    return scene if scene.is_packed else scene.inspected()
