"""What the panel of a unit shows beyond its row of results.csv, gathered from the long tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ecohealth.output.display import Shown, show_column
from ecohealth.output.handover import Handover


def unadvisable(handover: Handover) -> set[str]:
    """The indicators that no advice may name."""
    misleading = {one.name for one in handover.indicators if not getattr(one, "actionable", True)}
    return misleading | set(handover.run.get("weakest_skips", []))


def unit_details(handover: Handover) -> dict[str, Shown]:
    """Columns with a value for each row of the units. `position:ndvi` is NDVI's position."""
    tables, details = handover.tables, {}

    def add(table: pd.DataFrame, *names: str, suffix: str = "") -> None:
        keys = ["id", *["year"] * bool(handover.years)]
        rows = handover.units[keys].merge(table[[*keys, *names]], how="left", on=keys)
        for name in names:
            details[name + suffix] = show_column(handover, "", rows, name)

    for stem, names in (("positions", ["position", "obstacle"]), ("shortfalls", ["shortfall"])):
        for indicator, rows in tables[stem].groupby("indicator") if stem in tables else ():
            add(rows, *names, suffix=f":{indicator}")
    if "firmness" in tables:
        add(tables["firmness"], "grade_kept", "rank", "rank_low", "rank_high")
    if "changes" in tables:
        add(tables["changes"].rename(columns={"year_to": "year"}), "index_change", "partial")
    if "change_parts" in tables:
        add(_largest_parts(tables["change_parts"]), "indicator", "part")
    if "scores" in tables:
        scores = tables["scores"].groupby("id", as_index=False)["score"]
        add(scores.min(), "score", suffix=":lowest")
        add(scores.max(), "score", suffix=":highest")
    # Whole percentages are enough for each indicator, and take less room.
    return {
        key: replace(shown, decimals=0) if ":" in key and shown.style == "percent" else shown
        for key, shown in details.items()
    }


def _largest_parts(parts: pd.DataFrame) -> pd.DataFrame:
    """For each change of index, the indicator that did most to move it that way."""
    parts = parts.dropna(subset="part").rename(columns={"year_to": "year"})
    change = parts.groupby(["id", "year"], sort=False).ngroup().to_numpy()
    along = parts["part"].to_numpy() * np.sign(np.bincount(change, parts["part"]))[change]
    return parts.iloc[pd.Series(along).groupby(change).idxmax()]
