import json
from dataclasses import replace

import pytest

from ecohealth.errors import InputError
from ecohealth.stability.scoring.model import StabilityModel
from ecohealth.stability.scoring.training import fit_model


@pytest.mark.parametrize("training", ["hybrid", "published"])
def test_a_model_comes_back_from_json_unchanged(example, six, training):
    model = fit_model(example, indicators=six, reference="natural", training=training).model
    model = replace(
        model, measurement_settings={"context_m": 300, "legend": {"forest": [1, 2]}, "sensor": None}
    )
    document = json.loads(json.dumps(model.to_document()))
    assert (document["format"], document["kind"]) == (1, "stability")
    assert StabilityModel.from_document(document, "model.json") == model


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.update(kind="health"), "is not a stability model"),
        (lambda d: d.update(format=2), "Upgrade ecohealth"),
        (lambda d: d.pop("basis"), '"basis" has a missing'),
        (lambda d: d["indicators"][0].pop("two_sided"), '"indicators" has a missing'),
        (lambda d: d["indicators"][0].update(degraded="bare"), "indicators.0.degraded"),
        (lambda d: d["indicators"][0].update(degraded=d["reference_means"][0]), "equals its"),
        (lambda d: d["reference_means"].pop(), "do not fit together"),
        (lambda d: d["network"]["consequents"][3].pop(), "do not fit together"),
        (lambda d: d["network"].update(centres=[], widths=[], consequents=[]), "do not fit"),
        (lambda d: d["network"]["widths"][0].__setitem__(0, 0), "above 0"),
        (lambda d: d["reference_sds"].__setitem__(0, float("nan")), "finite"),
    ],
)
def test_a_damaged_document_is_refused(example, six, edit, message):
    document = fit_model(example, indicators=six, reference="natural").model.to_document()
    edit(document)
    with pytest.raises(InputError, match=f"^saved.json .*{message}"):
        StabilityModel.from_document(document, "saved.json")
