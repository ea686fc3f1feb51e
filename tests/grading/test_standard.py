from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated_indicators import NAMES, fit_eight, indicator_table

import ecohealth
from ecohealth.errors import InputError
from ecohealth.health.grading.grades import grade_units
from ecohealth.health.grading.standard import declared_weights, derive_scale, entropy_weights
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.model.systems import EIGHT

NDVI, _, _, FN1, *_ = EIGHT.indicators()
CLUMPS = np.array([1.0, 2, 11, 12, 21, 22, 31, 32, 41])


def pooled(indicator, values):
    return derive_scale(indicator, np.array(values), standard="jenks", scaled=False)


def changed(**changes):
    return [replace(one, **changes.get(one.name, {})) for one in EIGHT.indicators()]


def test_jenks_knots_lie_between_the_classes_and_at_the_extremes():
    assert pooled(NDVI, [*CLUMPS, np.nan]).knots == (1, 6.5, 16.5, 26.5, 36.5, 41)
    assert pooled(FN1, CLUMPS).knots == (41, 36.5, 26.5, 16.5, 6.5, 1)


def test_a_relative_scale_never_saturates():
    values = np.array([-119.0, -39, 1, 11.5, 41, 81])
    expected = np.array([0.125, 0.25, 0.5, 1.5, 4.5, 4.75])
    assert pooled(NDVI, CLUMPS).position(values) == pytest.approx(expected)
    assert pooled(FN1, CLUMPS).position(values) == pytest.approx(5 - expected)


@pytest.mark.parametrize(
    ("indicator", "values", "ends"),
    [
        (NDVI, [0.700, 0.701, 0.702, 0.703, 0.704], (0.677, 0.727)),
        (NDVI, [0.2, 0.2, 0.3, 0.7, 0.7], (0.2, 0.7)),
        (FN1, [20] * 5, (21, 19)),
    ],
)
def test_noise_or_few_values_get_even_knots(indicator, values, ends):
    assert pooled(indicator, values).knots == pytest.approx(np.linspace(*ends, 6))


def test_identical_units_are_ordinary_and_the_run_says_why():
    table = indicator_table().iloc[[0] * 6]
    fit = fit_eight(table)
    assert grade_units(table, fit.model).frame["grade"].tolist() == [3] * 6
    assert sum("varies too little" in notice.en for notice in fit.notices) == 8


def test_yunnan_divides_all_but_ndvi_by_the_baselines_maximum(yunnan):
    table = indicator_table(coefficients="published")
    fractions = [0.77, 0.78, 0.96, 0.35, 0.34, 0.77, 0.9995, 0.95]
    unit = (table[NAMES].max() * fractions).to_frame().T.assign(ndvi=0.77)
    assert grade_units(unit, yunnan).positions.iloc[0].tolist() == pytest.approx(
        [2.5, 2.5, 2.5, 4 + 8 / 23, 0.5, 1, 3.5, 4.5]
    )
    assert not yunnan.relative


def test_yunnan_says_first_that_it_does_not_fit_a_dry_region(yunnan):
    table = indicator_table(coefficients="published")
    assert "does not fit" in grade_units(table.assign(ndvi=0.3), yunnan).notices[0].en
    assert not any("does not fit" in notice.en for notice in grade_units(table, yunnan).notices)


@pytest.mark.parametrize("procedure", ["monotone", "published"])
@pytest.mark.parametrize("standard", ["jenks", "yunnan"])
def test_a_sites_own_knots_stand_in_raw_units_under_any_standard(standard, procedure):
    table = indicator_table(coefficients="published").assign(rain=np.linspace(200, 900, 80))
    indicators = changed(
        ndvi={"knots": (0, 0.2, 0.4, 0.6, 0.8, 1)}, fn1={"knots": (10, 8, 6, 4, 2, 0)}
    )
    indicators.append(
        replace(NDVI, name="rain", built_in=False, knots=(0, 100, 200, 300, 400, 500))
    )
    model = fit_eight(table, indicators=indicators, standard=standard, procedure=procedure).model
    positions = grade_units(table, model).positions
    np.testing.assert_allclose(positions["ndvi"], 5 * table["ndvi"])
    np.testing.assert_allclose(positions["fn1"], 5 - table["fn1"] / 2)
    np.testing.assert_allclose(positions["rain"], np.minimum(table["rain"] / 100, 5))


def test_weights_given_for_some_leave_the_rest_in_proportion():
    weights = declared_weights(changed(ndvi={"weight": 0.4}))
    assert weights == pytest.approx([0.4] + [0.05] * 6 + [0.3])
    assert declared_weights(EIGHT.indicators()[:3]) == pytest.approx([0.5, 0.25, 0.25])


def test_entropy_weights_worked_by_hand():
    # Shares (1, 0, 0, 0), (½, ½, 0, 0) and even ones have entropies 0, ½ and 1 to the base 4.
    positions = np.array([[4.0, 2, 3], [0, 2, 3], [0, 0, 3], [0, 0, 3]])
    assert entropy_weights(positions) == pytest.approx([2 / 3, 1 / 3, 0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"indicators": [replace(NDVI, name="npp")]}, "no column npp"),
        ({"indicators": changed(fn1={"knots": (0, 1, 2, 3, 4, 5)})}, "strictly falling"),
        ({"indicators": changed(ndvi={"knots": (0, 0.5, 1)})}, "six numbers"),
        ({"indicators": changed(ndvi={"weight": 2})}, "leaves nothing"),
        ({"scaled": True}, "is for the yunnan standard"),
        ({"standard": "yunnan", "scaled": True}, "Leave out --scaled"),
        ({"standard": "yunnan"}, "--resilience published"),
        (
            {
                "standard": "yunnan",
                "settings": MeasurementSettings(coefficients=EIGHT.coefficients),
            },
            "coefficient of unused",
        ),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit_eight(indicator_table(), **options)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"grading": {"standard": "jenk"}}, 'Did you mean "jenks"'),
        ({"grading": {"procedure": "monotonic"}}, "should be 'monotone' or 'published'"),
        ({"seed": -1}, "seed is -1"),
        ({"vital_class": "forests"}, "vital_class is 'forests'"),
        ({"grading": {"min_coverage": 80}}, "min_coverage is 80. .* less than or equal to 1"),
        ({"indicators": {name: {"drop": True} for name in EIGHT.names}}, "Every indicator"),
        ({"indicators": {"ndvi": {}, "NDVI": {}}}, "differ only in letter case"),
        ({"indicators": {"ndvi": {"weight": -1}}}, "weight is -1. .* greater than or equal to 0"),
    ],
)
def test_site_keys_that_cannot_work_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        ecohealth.assess({"table": {"path": indicator_table()}, **keys})


@pytest.mark.parametrize("value", [7500, np.inf, "cloud"])
def test_an_impossible_value_is_named_with_its_unit(value):
    table = indicator_table().astype({"ndvi": object})
    table.loc[41, "ndvi"] = value
    with pytest.raises(InputError, match=f'"ndvi" is {value} for unit "u01" in 2010'):
        fit_eight(table)


def test_four_unit_years_are_too_few_for_a_baseline_but_not_for_a_saved_one(jenks):
    table = indicator_table(2)
    with pytest.raises(InputError, match=r"at least 5 unit-years .* there are 4"):
        fit_eight(table)
    assert pd.notna(grade_units(table[:1], jenks).frame["grade"].item())
