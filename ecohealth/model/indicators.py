"""The health indicators. One declaration here holds all that is known about an indicator.

To add an indicator, write its formula under `@declare`. No other file needs to change.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools, Floats
from ecohealth.landscape.metrics import METRICS
from ecohealth.model.column import Column, Named
from ecohealth.model.land import KM2_M2, Land, weighted_shares
from ecohealth.model.palette import HARMFUL, SEQUENTIAL, VEGETATION
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text, verbatim

Formula = Callable[[Land], Floats]
SystemName = Literal["habitat", "eight"]
ROUNDING = 1e-6
PER_KM2 = Text("per km²", "个/km²")
ANY_CLASS = Text("Vital class", "关键地类")


@dataclass(frozen=True, kw_only=True)
class Indicator(Named):
    """How an indicator is graded and labelled. These fields are the format of model.json."""

    group: str
    better: Literal["high", "low"] = "high"
    least_span: float | None = None
    """The smallest range of values that is more than noise. None means a tenth of the median."""
    actionable: bool = True
    """False if damage can raise it. Then it is never named as something to improve."""
    weight: float | None = None
    """None means an equal share of its group's weight."""
    knots: tuple[float, ...] | None = None
    """Six values from worst to best. None means those of the standard."""
    coefficients: Mapping[str, float] | None = None
    """If given, the indicator is Σ class share × coefficient."""
    built_in: bool = False
    """True if it is declared in this module. False for a site's own, even of the same name."""
    guaranteed: bool = False
    """Whether damage is known never to improve it."""

    @property
    def limits(self) -> tuple[float, float]:
        return BUILT_IN[self.name].limits if self.built_in else (-np.inf, np.inf)

    @property
    def gap(self) -> "GapRule | None":
        return BUILT_IN[self.name].gap if self.built_in else None

    @property
    def column(self) -> Column:
        """How the results show it."""
        declared = BUILT_IN[self.name] if self.built_in else None
        return self.as_column(
            any_size=True,
            ramp=HARMFUL if self.better == "low" else (declared and declared.ramp) or SEQUENTIAL,
            year_field=declared.year_field if declared else "",
            gap_note=self.gap.on_maps if self.gap else None,
        )


@dataclass(frozen=True, kw_only=True)
class GapRule:
    """How to grade an empty value that the class shares explain, such as that of no forest."""

    applies: Callable[[pd.DataFrame, str], Bools]
    """Takes the class shares and the vital class, and returns the rows that the rule is for."""
    graded_as: float | None
    """The value that is graded instead. None means the lowest position."""
    remark: Text
    on_maps: Text


@dataclass(frozen=True)
class Declaration:
    """A built-in indicator: what model.json stores, and how it is measured and drawn."""

    indicator: Indicator
    formula: Formula
    limits: tuple[float, float]
    """The lowest and the highest value that it can take."""
    gap: GapRule | None = None
    systems: tuple[SystemName, ...] = ()
    """The systems that grade by it. If there are none, it is used only where a site names it."""
    meaning_in: Mapping[SystemName, Text] = field(default_factory=dict)
    """Its meaning in each system that measures it in a different way."""
    needs_natural: bool = False
    """Whether the formula reads `Land.natural`."""
    needs_ndvi: bool = False
    """Whether the formula reads `Land.ndvi`."""
    needs_metrics: tuple[str, ...] = ()
    """The landscape metrics whose scan products the formula reads."""
    ramp: tuple[str, ...] | None = None
    """The colours of its map. None means those that go with its direction."""
    year_field: str = ""
    """Its name beside a year in a shapefile, where only five characters are left."""


BUILT_IN: dict[str, Declaration] = {}


def declare(
    limits: tuple[float, float], gap: GapRule | None = None, **about: Any
) -> Callable[[Formula], Formula]:
    """Declare a formula as an indicator. The function's name is the name of its column.

    `about` holds fields of `Declaration` and of `Indicator`. In the label, `{land}` stands for
    the vital class.
    """
    own = {one.name: about.pop(one.name) for one in fields(Declaration) if one.name in about}

    def keep(formula: Formula) -> Formula:
        indicator = Indicator(name=formula.__name__, built_in=True, **about)
        BUILT_IN[indicator.name] = Declaration(indicator, formula, limits, gap, **own)
        return formula

    return keep


def names_in_systems() -> list[str]:
    """Return the indicators that a site can have without naming them."""
    return [name for name, declared in BUILT_IN.items() if declared.systems]


def built_in(names: Iterable[str], vital_class: str | None = "forest") -> tuple[Indicator, ...]:
    """Return these indicators, with the vital class in their labels.

    >>> built_in(["cohesion"], "grassland")[0].label("en")
    'Grassland cohesion'
    """
    land = LAND_CLASSES[vital_class] if vital_class else ANY_CLASS
    declared = (BUILT_IN[name].indicator for name in names)
    return tuple(replace(one, label=one.label.format(land=land)) for one in declared)


def measure(land: Land, names: Iterable[str]) -> dict[str, Floats]:
    """Return each indicator's values. An undefined value is NaN, as in a unit without data."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return {name: BUILT_IN[name].formula(land) for name in names}


NO_VITAL_CLASS = GapRule(
    applies=lambda shares, vital: (shares[f"share_{vital}"] == 0).to_numpy(),
    graded_as=None,
    remark=Text(
        "no {land}: its fragmentation and cohesion take the lowest position",
        "无{land}：其破碎度和凝聚度按最低水平计",
    ),
    on_maps=Text(
        "A unit that lacks the vital class has no value, and takes the lowest position for it.",
        "不含关键地类的单元没有该指标值，该指标按最低位置计。",
    ),
)
ONE_CLASS = GapRule(
    applies=lambda shares, _: (shares >= 1 - ROUNDING).any(axis=1).to_numpy(),
    graded_as=100,
    remark=Text("one land-use class: contag is graded as 100", "仅有一种地类：蔓延度按 100 计"),
    on_maps=Text("A unit of only one class has no value.", "只有一种地类的单元没有该指标值。"),
)


@declare(
    (-1, 1),
    systems=("habitat", "eight"),
    needs_ndvi=True,
    group="vigour",
    least_span=0.05,
    guaranteed=True,
    ramp=VEGETATION,
    label=Text("NDVI", "归一化植被指数"),
    meaning=Text("Area-weighted mean NDVI of the valid cells", "有效像元的面积加权平均 NDVI"),
    meaning_in={
        "habitat": Text(
            "Area-weighted mean NDVI of the land, without water",
            "陆地像元的面积加权平均 NDVI，不含水域",
        )
    },
)
def ndvi(land: Land) -> Floats:
    return land.ndvi


# The paper's six indicators of landscape pattern.
_of_eight = partial(declare, systems=("eight",), group="organisation")


@_of_eight(
    (0, np.inf),
    least_span=0.1,
    actionable=False,
    label=Text("Shannon diversity", "香农多样性指数"),
    meaning=Text("Diversity of the land-use classes (SHDI)", "土地利用类型的多样性（SHDI）"),
)
def shdi(land: Land) -> Floats:
    return METRICS["SHDI"].of(land.units)


@_of_eight(
    (0, np.inf),
    least_span=0.02,
    actionable=False,
    year_field="frac",
    label=Text("Patch fractal dimension", "面积加权平均斑块分维数"),
    meaning=Text("Complexity of patch shapes (FRAC_AM)", "斑块形状的复杂程度（FRAC_AM）"),
)
def awmpfd(land: Land) -> Floats:
    return METRICS["FRAC_AM"].of(land.units)


@_of_eight(
    (0, np.inf),
    better="low",
    unit=PER_KM2,
    label=Text("Landscape fragmentation", "景观破碎度"),
    meaning=Text("Patches divided by valid area", "斑块数除以有效面积"),
)
def fn1(land: Land) -> Floats:
    return METRICS["PD"].of(land.units)


@_of_eight(
    (0, 100),
    ONE_CLASS,
    least_span=5.0,
    actionable=False,
    unit=verbatim("0–100"),
    decimals=1,
    year_field="cntag",
    label=Text("Contagion", "蔓延度"),
    meaning=Text("How far the classes are clumped (CONTAG)", "各类型的团聚程度（CONTAG）"),
)
def contag(land: Land) -> Floats:
    return METRICS["CONTAG"].of(land.units)


@_of_eight(
    (0, np.inf),
    NO_VITAL_CLASS,
    better="low",
    unit=PER_KM2,
    label=Text("{land} fragmentation", "{land}破碎度"),
    meaning=Text("Patches of the vital class divided by its area", "关键地类的斑块数除以其面积"),
)
def fn2(land: Land) -> Floats:
    return land.of_vital(land.classes["patches"] / land.classes["area"] * KM2_M2)


@_of_eight(
    (0, 100),
    NO_VITAL_CLASS,
    least_span=0.1,
    unit=verbatim("0–100"),
    decimals=2,
    label=Text("{land} cohesion", "{land}凝聚度"),
    meaning=Text("Connectedness of the vital class (COHESION)", "关键地类的连通程度（COHESION）"),
)
def cohesion(land: Land) -> Floats:
    return land.of_vital(METRICS["COHESION"].of(land.classes))


@declare(
    (0, np.inf),
    systems=("habitat", "eight"),
    group="resilience",
    least_span=0.05,
    guaranteed=True,
    label=Text("Ecosystem resilience", "生态恢复力"),
    meaning=Text(
        "Class shares weighted by their resilience coefficients",
        "各地类面积比例按恢复力系数加权求和",
    ),
)
def er(land: Land) -> Floats:
    return weighted_shares(land.shares, land.coefficients).to_numpy()


# The habitat system's four indicators. Each is a share, from 0 to 1.
_of_habitat = partial(
    declare, (0, 1), systems=("habitat",), group="organisation", least_span=0.05, guaranteed=True
)


@_of_habitat(
    needs_natural=True,
    field="connect",
    year_field="conn",
    label=Text("Natural land connectivity", "自然用地连通度"),
    meaning=Text(
        "The equivalent connected area of natural land, as a share of the unit",
        "自然用地的等效连通面积占单元面积的比例",
    ),
)
def connectivity(land: Land) -> Floats:
    return _connected_share(land, land.natural)


@_of_habitat(
    needs_natural=True,
    label=Text("Natural land interior", "自然用地完整度"),
    meaning=Text(
        "The share of the unit's cell sides that lie between two natural cells",
        "单元内两侧均为自然用地的像元边所占的比例",
    ),
)
def interior(land: Land) -> Floats:
    return _interior_share(land, land.natural)


@_of_habitat(
    field="v_connect",
    year_field="v_con",
    label=Text("{land} connectivity", "{land}连通度"),
    meaning=Text(
        "The equivalent connected area of the vital class, as a share of the unit",
        "关键地类的等效连通面积占单元面积的比例",
    ),
)
def vital_connectivity(land: Land) -> Floats:
    return _connected_share(land, land.vital)


@_of_habitat(
    field="v_interior",
    year_field="v_int",
    label=Text("{land} interior", "{land}完整度"),
    meaning=Text(
        "The share of the unit's cell sides that lie between two cells of the vital class",
        "单元内两侧均为关键地类的像元边所占的比例",
    ),
)
def vital_interior(land: Land) -> Floats:
    return _interior_share(land, land.vital)


def _connected_share(land: Land, sum_of: Callable[[str], Floats]) -> Floats:
    """√(Σ a²) / A: the equivalent connected area of Saura and others (2011), as a share."""
    return np.minimum(np.sqrt(sum_of("area_squared")) / land.whole("area"), 1)


def _interior_share(land: Land, sum_of: Callable[[str], Floats]) -> Floats:
    """If no two valid cells touch, there are no sides, and the share of cells is used instead."""
    cells = land.units["cells"]
    like, valid = 4 * sum_of("cells") - sum_of("sides"), 4 * cells - land.units.outer_sides
    return np.where(valid > 0, like / valid, sum_of("cells") / cells)
