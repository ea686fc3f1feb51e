"""Reads a species table, long or wide in either direction, as quadrats by species."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ecohealth.errors import InputError, listing
from ecohealth.tables.cells import as_id, bare, folded, is_number, loose_id
from ecohealth.tables.join import respell, unmatched
from ecohealth.tables.layout import SUMMARIES, is_summary
from ecohealth.tables.read import read_table
from ecohealth.tables.table import YEAR_NAMES, Table
from ecohealth.vocabulary.text import Text, some

SPECIES_NAMES = ("species", "species name", "taxon", "scientific name", "物种", "种名", "物种名称")
ABUNDANCE_NAMES = ("abundance", "cover", "count", "individuals", "多度", "盖度", "株数", "个体数")
ID_NAMES = ("id", "quadrat", "plot", "样方", "样方号", "样方编号", "编号")
NOT_SPECIES = frozenset(
    {*SUMMARIES, *YEAR_NAMES, *ID_NAMES, *ABUNDANCE_NAMES, *SPECIES_NAMES}
    | {"fid", "objectid", "no", "no.", "序号"}
    | {"x", "y", "z", "lon", "long", "lng", "lat", "longitude", "latitude", "easting", "northing"}
    | {"elevation", "altitude", "slope", "aspect", "area", "plotsize", "date", "month", "day"}
    | {"group", "belt", "site", "block", "treatment", "transect", "replicate", "age", "height"}
    | {"richness", "shannon", "simpson", "evenness", "litter", "baresoil", "bareground", "ph"}
    | {"经度", "纬度", "海拔", "坡度", "坡向", "面积", "日期", "样地", "样带", "重复", "丰富度"}
)
_NOT_SPECIES_FORM = re.compile(r"total|总(盖度|多度|株数|个体|数|生物量)|column\d+$|unnamed")
_COVER_CODE = re.compile(r"[r+]|2[abm]")

COUNTED = Text(
    "{source}: {n:,} species were counted: {names}.", "{source}：共计入{n:,}个物种：{names}。"
)
NOT_COUNTED = Text(
    "{source}: not counted as species: {names}.", "{source}：以下各项未计为物种：{names}。"
)


def read_abundances(
    source: Path | str | pd.DataFrame,
    quadrats: list[str],
    *,
    id: str | None = None,
    species: str | None = None,
    abundance: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    ignore: Sequence[str] = (),
) -> tuple[pd.DataFrame, list[Text]]:
    """A row for each quadrat and a column for each species, and the notices.

    A cell is 0 if the species is absent, and NaN if the quadrat was not surveyed. The place of the
    quadrats' ids shows the layout. `ignore` lists names to skip.
    """
    expect = [name for name in (id, species, abundance) if name]
    table = read_table(source, sheet=sheet, encoding=encoding, expect=expect)
    known = set(map(loose_id, quadrats))
    id = _id_column(table, known, id)
    notices = list(table.notices)
    if id is None:
        frame = _only_species(_species_in_rows(table, known, species, ignore), table, notices)
    elif species or abundance or _is_long(table, id):
        frame = _long(table, id, species, abundance)
    else:
        frame = _only_species(_species_in_columns(table, id, ignore), table, notices)

    spelling, respelt = respell(frame.index, quadrats, table.source)
    frame = frame.rename(index=spelling).fillna(0.0)
    spare = frame.index.difference(quadrats, sort=False)
    absent = [quadrat for quadrat in quadrats if quadrat not in frame.index]
    notices += respelt + unmatched(table.source, spare, absent)
    return frame.reindex(quadrats).rename_axis(index="id", columns=None), notices


def _id_column(table: Table, known: set[str], id: str | None) -> str | None:
    """The column of the quadrats' ids, or None if they are in the header."""

    def found(cells: Iterable[object]) -> int:
        return len(known & {loose_id(as_id(cell)) for cell in set(cells)})

    in_header = found(table.columns)
    if id and (table.has(id) or not in_header):
        candidates = [table.find(id)]
    else:
        # Where quadrats are numbered 1, 2, 3, counts look like ids: the usual names come first.
        named = [table.find(name) for name in ID_NAMES if table.has(name)]
        candidates = [name for name in named if found(table.column(name))] or table.columns
    counts = {name: found(table.column(name)) for name in candidates}
    best = max(counts, key=counts.__getitem__, default=None)
    if in_header and in_header >= max(counts.values()):
        return None
    if best is None or not counts[best]:
        raise InputError(
            f"{table.source}: none of the quadrats' ids ({listing(sorted(known), most=5)}) is "
            "in its header or in a column. Use the same ids as in the table of quadrats."
        )
    return best


def _is_long(table: Table, id: str) -> bool:
    if (species := table.find_any(SPECIES_NAMES)) and not table.holds_numbers(species):
        return True
    # A wide table may repeat a quadrat by mistake, but it has more columns of numbers.
    numeric = [name for name in table.columns if name != id and table.holds_numbers(name)]
    return not table.ids(id).is_unique and sum(map(_may_be_species, numeric)) < 2


def _amounts(table: Table, name: str) -> pd.Series:
    codes = table.text(name).str.fullmatch(_COVER_CODE.pattern)
    table.refuse(name, codes, "a cover class is not a number. Use the midpoint of its cover range.")
    values = table.numbers(name)
    table.refuse(
        name, values < 0, "an abundance cannot be negative. Write 0 for an absent species."
    )
    return values


def _one_of(table: Table, candidates: list[str], key: str) -> str:
    if len(candidates) != 1:
        raise InputError(
            f"{table.source}: cannot tell which column holds the {key}. Name it with `{key}`: "
            f"{listing(candidates or table.columns)}."
        )
    return candidates[0]


def _long(table: Table, id: str, species: str | None, abundance: str | None) -> pd.DataFrame:
    others = [name for name in table.columns if name != id]
    words = [name for name in others if not table.holds_numbers(name) and _may_be_species(name)]
    species = table.find(
        species or table.find_any(SPECIES_NAMES) or _one_of(table, words, "species")
    )
    numeric = [name for name in others if name != species and table.holds_numbers(name)]
    usual = [name for name in others if bare(name) in ABUNDANCE_NAMES]
    unusual = list(filter(_may_be_species, numeric))
    abundance = abundance or _one_of(table, usual or unusual, "abundance")

    ids, names, amounts = table.ids(id), table.text(species), _amounts(table, abundance)
    # "Poa annua" and "poa  annua" must not count as two species.
    names = names.groupby(names.map(folded)).transform("first")
    # A row with neither records a bare quadrat.
    listed = names != ""
    table.refuse(species, ~listed & (amounts > 0), "the species is empty. Fill it in.")
    table.refuse(abundance, listed & amounts.isna(), "the abundance is missing. Fill it in.")
    listed &= ~names.map(is_summary).astype(bool)
    pairs = replace(table, columns=[id, species], cells=[ids.to_numpy(), names.to_numpy()])
    pairs.select(listed.to_numpy()).require_unique(id, species)
    records = pd.DataFrame({"id": ids, "species": names, "amount": amounts})[listed]
    wide = records.pivot(index="id", columns="species", values="amount")
    return wide.reindex(index=ids.unique(), columns=records["species"].unique())


def _species_in_columns(table: Table, id: str, ignore: Sequence[str]) -> pd.DataFrame:
    def holds_amounts(name: str) -> bool:
        cells = set(table.text(name)) - {""}
        return any(is_number(cell) or _COVER_CODE.fullmatch(cell) for cell in cells)

    table.require_unique(id)
    # A column that is not a species stays empty here, and is listed as not counted.
    others = [name for name in table.columns if name != id]
    counted = [name for name in others if _may_be_species(name, ignore) and holds_amounts(name)]
    amounts = dict.fromkeys(others) | {name: _amounts(table, name) for name in counted}
    return pd.DataFrame(amounts, index=range(len(table)), dtype=float).set_axis(table.ids(id))


def _species_in_rows(
    table: Table, known: set[str], species: str | None, ignore: Sequence[str]
) -> pd.DataFrame:
    others = [name for name in table.columns if loose_id(as_id(name)) not in known]
    species = species or table.find_any(SPECIES_NAMES)
    if not species:
        words = [name for name in others if not table.holds_numbers(name)] or others
        # Of a family's and a species' column, only the second differs in every row.
        words.sort(key=lambda name: -table.text(name).nunique())
        species = _one_of(table, words[:1], "species")
    species = table.find(species)
    table.require_unique(species)
    names = table.ids(species)
    counted = np.array([_may_be_species(name, ignore) for name in names], dtype=bool)
    rows = table.select(counted)
    amounts = {
        as_id(name): _amounts(rows, name).to_numpy()
        for name in table.columns
        if name != species
        and (name not in others or (table.holds_numbers(name) and _may_be_species(name)))
    }
    return pd.DataFrame(amounts, index=names[counted]).reindex(names).T


def _may_be_species(name: str, ignore: Sequence[str] = ()) -> bool:
    plain = bare(name)
    return not (
        plain in NOT_SPECIES or plain in map(bare, ignore) or _NOT_SPECIES_FORM.match(plain)
    )


def _only_species(frame: pd.DataFrame, table: Table, notices: list[Text]) -> pd.DataFrame:
    """A wide table does not say which of its columns are species, so the user is told."""
    counted = frame.notna().any().to_numpy(copy=True)
    values = frame.fillna(0.0).to_numpy()
    if counted.sum() > 2 and (values.sum(axis=1) > 0).sum() > 2:
        # A column of totals is half of the sum of its row, whatever its name.
        halves = np.isclose(2 * values, values.sum(axis=1, keepdims=True), rtol=1e-3).all(axis=0)
        counted &= ~halves | (halves.sum() > 1)
    if not counted.any():
        raise InputError(
            f"{table.source}: it holds no abundances. Give a column or a row to each species, or "
            "name the columns of a long table with `species` and `abundance`."
        )
    names = some(frame.columns[counted])
    notices.append(COUNTED.format(source=table.source, n=int(counted.sum()), names=names))
    if not counted.all():
        notices.append(NOT_COUNTED.format(source=table.source, names=some(frame.columns[~counted])))
    return frame.loc[:, counted]
