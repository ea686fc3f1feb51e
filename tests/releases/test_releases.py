"""What a release wrote opens in every later one, with the same results. Never edit those files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ecohealth

SITES = sorted(Path(__file__).parent.glob("*/*/site.toml"))
each_site = pytest.mark.parametrize("site", SITES, ids=lambda site: "-".join(site.parts[-3:-1]))


def assert_as_released(units, site, *, but=()):
    released = pd.read_csv(site.with_name("results.csv"), dtype={"id": str, "name": str})
    for name, expected in released.drop(
        columns=["note", "data_origin", *but], errors="ignore"
    ).items():
        if pd.api.types.is_float_dtype(expected):
            np.testing.assert_allclose(units[name], expected, rtol=1e-6, atol=1e-9, err_msg=name)
        else:
            assert units[name].fillna("").tolist() == expected.fillna("").tolist(), name


def test_both_kinds_are_kept():
    assert {site.parent.name for site in SITES} == {"health", "stability"}


@each_site
def test_a_site_file_gives_the_released_results(site):
    result = ecohealth.assess(site)
    # Training magnifies rounding, so a new health network differs a little between processors.
    assert_as_released(result.units, site, but=["score", "grade"] * (result.kind == "health"))
    released = pd.read_csv(site.with_name("results.csv"))
    firm = ~released.get("borderline", pd.Series(False, released.index))
    assert result.units["grade"][firm].tolist() == released["grade"][firm].tolist()


@each_site
def test_a_model_opens_whole_and_gives_the_released_results(site, tmp_path):
    folder = site.parent.as_posix()
    text = (
        site.read_text("utf-8")
        .replace('"../', f'"{folder}/../')
        .replace('"quadrats.', f'"{folder}/quadrats.')
    )
    (tmp_path / "site.toml").write_text(f'{text}standard = "{folder}/model.json"\n', "utf-8")
    result = ecohealth.assess(tmp_path / "site.toml")
    assert_as_released(result.units, site)
    released = json.loads(site.with_name("model.json").read_text("utf-8"))
    assert holds(result.model, released | {"format": result.model["format"]})


def holds(migrated, released):
    """A later format may add entries, and loses or changes none."""
    if isinstance(released, dict):
        return all(key in migrated and holds(migrated[key], one) for key, one in released.items())
    if isinstance(released, list):
        return len(migrated) == len(released) and all(map(holds, migrated, released))
    return migrated == released
