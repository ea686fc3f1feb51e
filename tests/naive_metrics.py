"""FRAGSTATS's metrics the slow and plain way: label each class, and look at each cell's sides."""

from collections import Counter, defaultdict
from itertools import combinations
from math import isqrt, log, nan, sqrt

import numpy as np
from scipy import ndimage

OUTSIDE = -1


def least_perimeter(cells):
    n = isqrt(cells)
    return 4 * n if cells == n * n else 4 * n + 2 if cells <= n * (n + 1) else 4 * n + 4


def naive_metrics(codes, *, width=30.0, height=30.0, neighbours=8):
    """{(class or None, metric): value}. `width` may be given by row edge, `height` by row."""
    rows = len(codes)
    widths, heights = np.broadcast_to(width, rows + 1), np.broadcast_to(height, rows)
    areas = (widths[:-1] + widths[1:]) / 2 * heights
    padded = np.pad(codes.astype(int), 1, constant_values=OUTSIDE)
    sides, lengths, patches, rim = Counter(), Counter(), defaultdict(list), set()
    for code in sorted(set(codes.ravel().tolist()) - {OUTSIDE}):
        labels, count = ndimage.label(codes == code, np.ones((3, 3)) if neighbours == 8 else None)
        found = [Counter() for _ in range(count)]
        for row, column in zip(*np.nonzero(labels), strict=True):
            patch = found[labels[row, column] - 1]
            patch.update(cells=1, a=areas[row])
            for down, across, length in [
                (-1, 0, widths[row]),
                (1, 0, widths[row + 1]),
                (0, -1, heights[row]),
                (0, 1, heights[row]),
            ]:
                other = padded[row + 1 + down, column + 1 + across]
                sides[code, other] += 1
                lengths[code, other] += length
                if other != code:
                    patch.update(sides=1, p=length)
                if other == OUTSIDE:
                    rim.add((row, column))
        patches[code] = found
    return _metrics(patches, sides, lengths, len(rim)) if patches else {}


def _entropy(weights):
    return -sum(w / sum(weights) * log(w / sum(weights)) for w in weights if w)


def _of_patches(patches, whole_area, whole_cells):
    a, p, cells, sides = (
        np.array([one[k] for one in patches]) for k in ("a", "p", "cells", "sides")
    )
    measures = {
        "AREA": a / 1e4,
        "SHAPE": sides / [least_perimeter(n) for n in cells],
        "FRAC": np.array(
            [1 if n == 1 else 2 * log(y / 4) / log(x) for n, x, y in zip(cells, a, p, strict=True)]
        ),
        "PARA": p / a * 1e4,
    }
    values = {}
    for name, x in measures.items():
        values |= {f"{name}_MN": x.mean(), f"{name}_AM": np.average(x, weights=a)}
        values |= {f"{name}_SD": x.std(), f"{name}_CV": 100 * x.std() / x.mean()}
    sloped = len(a) >= 10 and np.ptp(p) > 1e-6 and np.ptp(a) > 1e-6
    joined = 1 - sides.sum() / (sides * np.sqrt(cells)).sum()
    return values | {
        "NP": len(a),
        "PD": len(a) / whole_area * 1e6,
        "LPI": 100 * a.max() / whole_area,
        "DIVISION": 1 - ((a / whole_area) ** 2).sum(),
        "MESH": (a**2).sum() / whole_area / 1e4,
        "SPLIT": whole_area**2 / (a**2).sum(),
        "PAFRAC": 2 / np.polyfit(np.log(p), np.log(a), 1)[0] if sloped else nan,
        "COHESION": 100 * joined / (1 - 1 / sqrt(whole_cells)) if whole_cells > 1 else nan,
    }


def _metrics(patches, sides, lengths, rim_cells):
    area = {code: sum(one["a"] for one in own) for code, own in patches.items()}
    cells = {code: sum(one["cells"] for one in own) for code, own in patches.items()}
    total, z, m = sum(area.values()), sum(cells.values()), len(patches)
    share = {code: area[code] / total for code in patches}
    outer = sum(sides[code, OUTSIDE] for code in patches)
    table = {}
    for code, c in cells.items():
        edges = [lengths[code, other] for other in patches if other != code]
        own, least = 4 * c - sides[code, code], least_perimeter(c)
        like = sides[code, code] / 2 / (2 * c - least / 2) if c > 1 else nan
        if c <= z / 2:
            most = 4 * c
        else:
            most = 3 * z - 2 * c + 3 if z % 2 and c <= (z + rim_cells) / 2 else outer + 4 * (z - c)
        p = share[code]
        table[code] = _of_patches(patches[code], total, z) | {
            "CA": area[code] / 1e4,
            "PLAND": 100 * p,
            "TE": sum(edges),
            "ED": sum(edges) / total * 1e4,
            "LSI": own / least,
            "NLSI": min((own - least) / (most - least), 1) if m > 1 and most > least else nan,
            "PLADJ": 100 * sides[code, code] / (4 * c),
            "IJI": 100 * _entropy(edges) / log(m - 1) if m > 2 and sum(edges) else nan,
            "AI": 100 * like,
            "CLUMPY": max((like - p) / (p if like < p < 0.5 else 1 - p), -1) if m > 1 else nan,
        }
    edges = [lengths[pair] for pair in combinations(patches, 2)]
    q = [
        share[i] * sides[i, k] / sum(sides[i, j] for j in patches)
        for i in patches
        for k in patches
        if sides[i, k]
    ]
    shdi, simpson = _entropy(share.values()), sum(p**2 for p in share.values())
    table[None] = _of_patches([one for own in patches.values() for one in own], total, z) | {
        "TA": total / 1e4,
        "TE": sum(edges),
        "ED": sum(edges) / total * 1e4,
        "LSI": (sum(sides[pair] for pair in combinations(patches, 2)) + outer) / least_perimeter(z),
        "CONTAG": 100 * (1 + sum(x * log(x) for x in q) / (2 * log(m))) if m > 1 else nan,
        "PLADJ": 100 * sum(sides[code, code] for code in patches) / (4 * z),
        "IJI": 100 * _entropy(edges) / log(len(edges)) if m > 2 and sum(edges) else nan,
        "AI": np.nansum([share[code] * table[code]["AI"] for code in patches]),
        "PR": m,
        "PRD": m / total * 1e6,
        "SHDI": shdi,
        "SHEI": shdi / log(m) if m > 1 else 0,
        "SIDI": 1 - simpson,
        "SIEI": (1 - simpson) / (1 - 1 / m) if m > 1 else 0,
        "MSIDI": -log(simpson),
        "MSIEI": -log(simpson) / log(m) if m > 1 else 0,
    }
    return {(code, name): value for code, row in table.items() for name, value in row.items()}
