"""Kinds of pure damage to a raster of CLCD codes, and NDVI that is typical of each class."""

import numpy as np
from made_up_rasters import BARREN, CROPLAND, FOREST, GRASSLAND, TOWN, WATER
from scipy import ndimage

TYPICAL_NDVI = np.full(256, np.nan, np.float32)
TYPICAL_NDVI[[CROPLAND, FOREST, GRASSLAND, WATER, BARREN, TOWN]] = 0.5, 0.8, 0.6, -0.1, 0.1, 0.15


def _turned(codes, where, old, new):
    return np.where(where & np.isin(codes, old), new, codes).astype(np.uint8)


def _blobs(codes, share, size):
    noise = ndimage.uniform_filter(np.random.default_rng(0).random(codes.shape), size)
    return noise < np.quantile(noise[::5, ::5], share)


def _small_patches(codes, code, most):
    patches, _ = ndimage.label(codes == code, np.ones((3, 3)))
    return np.bincount(patches.ravel())[patches] <= most


def _lines(codes):
    rows, columns = np.indices(codes.shape)
    return (rows % 50 == 25) | ((rows + columns) % 70 < 2)


LAND = [CROPLAND, FOREST, GRASSLAND, BARREN]
DAMAGE = {
    "clearing": lambda c: _turned(c, _blobs(c, 0.2, 15), [FOREST], CROPLAND),
    "ploughed woodlots": lambda c: _turned(c, _small_patches(c, FOREST, 50), [FOREST], CROPLAND),
    "roads": lambda c: _turned(c, _lines(c), LAND, TOWN),
    "quarries": lambda c: _turned(c, _blobs(c, 0.02, 7), [FOREST, GRASSLAND, CROPLAND], BARREN),
    "forest to pasture": lambda c: _turned(c, _blobs(c, 0.3, 11), [FOREST], GRASSLAND),
    "towns on farmland": lambda c: _turned(c, _blobs(c, 0.1, 9), [CROPLAND], TOWN),
    "ploughed grassland": lambda c: _turned(c, _blobs(c, 0.4, 13), [GRASSLAND], CROPLAND),
    "filled ponds": lambda c: _turned(c, _small_patches(c, WATER, 100), [WATER], CROPLAND),
}
