"""Whatever is given where a path is expected is accepted, or refused with a message."""

import io

import numpy as np
import pytest
from made_up_rasters import patchy, write_site

import ecohealth
from ecohealth import InputError

WRONG = [{"legend": "clcd"}, np.zeros((2, 2)), io.StringIO(), 3, None]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return ecohealth.assess(write_site(tmp_path_factory.mktemp("site"), {2000: patchy((60, 90))}))


@pytest.mark.parametrize("wrong", WRONG, ids=lambda wrong: type(wrong).__name__)
def test_a_wrong_type_is_an_input_error(result, wrong):
    for call in [
        lambda: ecohealth.assess(wrong),
        lambda: ecohealth.init(wrong),
        lambda: result.write(wrong),
        lambda: ecohealth.grade(wrong),
        lambda: ecohealth.grade(result.units, standard=wrong),
        lambda: ecohealth.ndvi("scenes", output=wrong),
    ]:
        with pytest.raises(InputError):
            call()
    remedy = "nothing to assess" if isinstance(wrong, dict) else "Give the path of a site file"
    assert remedy in ecohealth.check(wrong)[0]


def test_a_results_model_is_a_standard(result):
    grades = ecohealth.grade(result.units[:2], standard=result.model)
    assert grades["index"].equals(result.units["index"][:2])
