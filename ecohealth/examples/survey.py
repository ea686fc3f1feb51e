"""The simulated quadrat survey of the Tengger example. It contains no real measurements.

    python -m ecohealth.examples.survey OUT.csv

Each indicator recovers from bare sand toward natural vegetation as 1 − exp(−age / time), with
normal scatter. The text of Fu and Li (2023) gives the belts, the year of the survey, the cover of
bare sand (under 1%) and of old belts (6–10% shrubs and over 30% herbs), the range of the crust
(0–5 cm), and that bulk density falls and water capacity rises. The other numbers are assumed.
"""

from argparse import ArgumentParser
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyproj

SURVEY_YEAR = 2020
LON, LAT = 105 + 2 / 60, 37 + 32 / 60
# Each belt is an east–west band, with its centre line this far north of LAT.
BELTS_NORTH_M = {"natural": -800, "1956": -400, "1964": 0, "1981": 400, "1987": 800}
QUADRATS_PER_BELT = 10
SPACING_M = 140
JITTER_EAST_M, JITTER_NORTH_M = 55, 110
# The SD between quadrats, as a share of the difference between bare sand and natural vegetation.
SCATTER = 0.1


@dataclass(frozen=True, kw_only=True)
class Recovery:
    bare: float
    natural: float
    time_years: float
    decimals: int
    most: float = np.inf


RECOVERIES = {
    "cover": Recovery(bare=1, natural=42, time_years=15, decimals=1, most=100),
    "shannon": Recovery(bare=0, natural=2, time_years=30, decimals=2),
    "crust_thickness": Recovery(bare=0, natural=4, time_years=45, decimals=2, most=5),
    "bulk_density": Recovery(bare=1.62, natural=1.35, time_years=40, decimals=3),
    "soil_moisture": Recovery(bare=1, natural=3.5, time_years=25, decimals=2),
    "water_capacity": Recovery(bare=17, natural=30, time_years=40, decimals=1),
}


def simulate_survey(seed: int = 0) -> pd.DataFrame:
    """Ten quadrats in each of four planted belts and in natural vegetation."""
    generator = np.random.default_rng(seed)
    belts = np.repeat(list(BELTS_NORTH_M), QUADRATS_PER_BELT).tolist()
    places = np.arange(len(belts)) % QUADRATS_PER_BELT
    east_shift, north_shift = generator.uniform(-1, 1, (2, len(belts)))
    east_m = SPACING_M * (places - places.mean()) + JITTER_EAST_M * east_shift
    north_m = [BELTS_NORTH_M[belt] for belt in belts] + JITTER_NORTH_M * north_shift
    site = pyproj.Proj(proj="aeqd", lon_0=LON, lat_0=LAT, ellps="WGS84")
    lon, lat = np.round(site(east_m, north_m, inverse=True), 6)
    ids = [f"Q{number:02}" for number in range(1, len(belts) + 1)]
    survey = pd.DataFrame({"quadrat": ids, "belt": belts, "lon": lon, "lat": lat})
    ages = np.array([np.inf if belt == "natural" else SURVEY_YEAR - int(belt) for belt in belts])
    for name, recovery in RECOVERIES.items():
        recovered = generator.normal(1 - np.exp(-ages / recovery.time_years), SCATTER)
        values = recovery.bare + (recovery.natural - recovery.bare) * recovered
        survey[name] = values.clip(0, recovery.most).round(recovery.decimals)
    return survey.assign(origin="simulated")


if __name__ == "__main__":
    parser = ArgumentParser(description="Write the simulated survey of the Tengger example.")
    parser.add_argument("csv", help="the file to write")
    simulate_survey().to_csv(parser.parse_args().csv, index=False, lineterminator="\n")
