import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated_indicators import indicator_table, tables_of

from ecohealth.errors import InputError
from ecohealth.health.grading.grades import grade_units
from ecohealth.health.grading.model import HealthModel
from ecohealth.model.measurement_settings import MeasurementSettings, check_comparable

MODELS = [("jenks", "default"), ("yunnan", "published")]


def saved(model):
    return json.loads(json.dumps(model.to_document()))


@pytest.mark.parametrize(("name", "coefficients"), MODELS)
def test_a_saved_model_gives_identical_results(request, name, coefficients):
    model = request.getfixturevalue(name)
    read = HealthModel.from_document(saved(model), "model.json")
    table = indicator_table(coefficients=coefficients, seed=5)
    assert read == model
    assert grade_units(table, read).frame.equals(grade_units(table, model).frame)


def test_adding_a_year_changes_no_earlier_number(jenks):
    earlier = indicator_table()
    later = indicator_table(years=[2020], seed=9).assign(ndvi=0.1, fn1=50.0)
    results = []
    for table in earlier, pd.concat([later, earlier], ignore_index=True):
        grades = grade_units(table, jenks)
        units = table[["id", "year"]].join(grades.frame)
        results.append(tables_of(table, jenks) | {"units": units})
    del results[0]["agreement"]  # It sums up all the years of a run.
    for name, before in results[0].items():
        after = results[1][name]
        after = after[(after.filter(regex="^year") != 2020).all(axis=1)].reset_index(drop=True)
        pd.testing.assert_frame_equal(after, before, check_exact=True, obj=name)


@pytest.mark.parametrize(("name", "coefficients"), MODELS)
def test_each_fall_in_ndvi_lowers_every_index(request, name, coefficients):
    model, table = request.getfixturevalue(name), indicator_table(coefficients=coefficients)
    indices = [
        grade_units(table.assign(ndvi=table["ndvi"] - fall), model).frame["index"]
        for fall in (0, 0.001, 0.1, 0.3, 0.6)
    ]
    assert np.diff(indices, axis=0).max() < 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cell_size_m": 10}, "cell size is 30 m in the baseline and 10 m in 2030"),
        ({"cell_size_m": 31.6}, "cell size"),
        ({"natural": ("forest",)}, "natural classes is forest, water in the baseline and forest"),
        ({"composite": "maximum"}, "NDVI composite is median"),
        ({"unit_km2": 19}, "typical size of a unit is 100 km² in the baseline and 19 km²"),
        ({"unit_km2": 501}, "typical size of a unit"),
        ({"neighbours": 4}, "neighbour rule is 8"),
        ({"vital_class": "grassland"}, "vital class is forest"),
        ({"coefficients": {"forest": 0.9}}, "coefficient of forest is 0.8"),
    ],
)
def test_a_year_measured_otherwise_is_refused(jenks, change, message):
    with pytest.raises(InputError, match=message):
        check_comparable(
            {
                "the baseline": jenks.measurement_settings,
                "2030": replace(jenks.measurement_settings, **change),
            }
        )


@pytest.mark.parametrize("areas", [[20.5], [499], [3, 3.1]], ids=["small", "large", "its smallest"])
def test_units_of_about_the_baselines_size_are_not_refused(areas):
    baseline = MeasurementSettings().with_sizes(np.array([3, 100, 150]))
    shared = check_comparable(
        {"then": baseline, "now": MeasurementSettings().with_sizes(np.array(areas))}
    )
    assert shared.unit_km2 == 100


def test_levels_of_ndvi_must_agree():
    with pytest.raises(InputError, match="NDVI processing level"):
        check_comparable(
            {
                "2000": MeasurementSettings(ndvi_level="surface"),
                "2010": MeasurementSettings(ndvi_level="top"),
            }
        )


def test_another_legend_or_sensor_is_not_refused(jenks):
    later = MeasurementSettings(cell_size_m=31.5, legend="esri", sensor="MSI", ndvi_level="surface")
    shared = check_comparable({"the baseline": jenks.measurement_settings, "2030": later})
    assert shared == replace(jenks.measurement_settings, ndvi_level="surface")


def test_resilience_from_other_coefficients_is_refused_but_rounding_is_not(jenks):
    with pytest.raises(InputError, match="--system eight` and its default coefficients"):
        grade_units(indicator_table(coefficients="published"), jenks)
    assert grade_units(indicator_table().round(3), jenks).frame["grade"].notna().all()


def places(value, path=()):
    """The path to each entry of a document; of a list, to the first only."""
    keys = (
        list(value) if isinstance(value, dict) else [0] if isinstance(value, list) and value else []
    )
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def edited(document, path, value):
    document = holder = json.loads(json.dumps(document))
    for key in path[:-1]:
        holder = holder[key]
    if value is ...:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return document


@pytest.mark.parametrize("value", [..., float("nan"), [["x"]]], ids=["lost", "nan", "list"])
def test_damage_to_any_entry_is_refused(jenks, value):
    document = saved(jenks)
    # A coefficient may be unknown, and a class not natural: one that is lost leaves a sound model.
    paths = [path for path in places(document) if not {"coefficients", "natural"} & {*path[:-1]}]
    assert len(paths) > 50
    for path in paths:
        with pytest.raises(InputError, match=r"^old\.json"):
            HealthModel.from_document(edited(document, path, value), "old.json")


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["format"], 3, "Upgrade ecohealth"),
        (["kind"], "stability", "not a health model"),
        (["weights", 0], 0.9, "sum to 1"),
        (["scales", 0, "knots", 2], 9, "in order"),
        (["indicators", 0, "better"], "low", "run the wrong way"),
        (["network", "output_weights", 0], -1, "no negative weight"),
        (["basis", "vital_class"], "jungle", "not a land-use class"),
        (["basis", "cell_size_m"], -30, "cell size"),
        (["basis", "cell_size_m"], 0, "cell size"),
    ],
)
def test_an_impossible_model_is_refused(jenks, path, value, message):
    with pytest.raises(InputError, match=message):
        HealthModel.from_document(edited(saved(jenks), path, value), "model.json")


@pytest.mark.parametrize("document", [None, [], "health", {}])
def test_other_json_is_not_a_model(document):
    with pytest.raises(InputError, match="not a health model"):
        HealthModel.from_document(document, "run.json")
