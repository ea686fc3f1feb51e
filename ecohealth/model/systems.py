"""The two systems of indicators, and how each measures the land."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ecohealth.model.indicators import BUILT_IN, Indicator, SystemName, built_in
from ecohealth.model.land import PUBLISHED
from ecohealth.vocabulary.terms import GROUPS
from ecohealth.vocabulary.text import Text

NATURAL = ("forest", "grassland", "water")


@dataclass(frozen=True, kw_only=True)
class System:
    name: SystemName
    label: Text
    promise: Text
    """What a planner can rely on, and why the system is as it is."""
    price: Text
    """The limits of the system."""
    coefficients: Mapping[str, float]
    """Its default resilience coefficients."""
    ndvi_over_land: bool
    """Whether it leaves water out of the mean NDVI."""
    composite: Literal["maximum", "median"]
    """How it combines scenes by default."""
    shared_months: bool
    """Whether, by default, it uses only the months for which every year has scenes."""
    clips_cells: bool
    """Whether it measures only that part of a grid cell which lies inside the boundary."""

    @property
    def names(self) -> tuple[str, ...]:
        """The indicators that it grades by, in the order of their groups."""
        members = [one.indicator for one in BUILT_IN.values() if self.name in one.systems]
        order = list(dict.fromkeys([*GROUPS, *(one.group for one in members)]))
        return tuple(one.name for one in sorted(members, key=lambda one: order.index(one.group)))

    @property
    def own_names(self) -> tuple[str, ...]:
        """The indicators that no other system has.

        >>> EIGHT.own_names
        ('shdi', 'awmpfd', 'fn1', 'contag', 'fn2', 'cohesion')
        """
        return tuple(name for name in self.names if BUILT_IN[name].systems == (self.name,))

    def indicators(self, vital_class: str | None = "forest") -> tuple[Indicator, ...]:
        return tuple(
            replace(one, meaning=BUILT_IN[one.name].meaning_in.get(self.name, one.meaning))
            for one in built_in(self.names, vital_class)
        )


HABITAT = System(
    name="habitat",
    label=Text("habitat: the default, for decisions", "habitat：默认体系，用于决策"),
    promise=Text(
        "These grades use the habitat system. Under it, damage to the land, such as clearing, "
        "ploughing or a new road, never raises a unit's index or grade{unless}. The paper's "
        "pattern indicators can reward such damage, so the connectivity and interior of natural "
        "land replace them.",
        "本次评价采用 habitat（生境）指标体系。在该体系下，{unless}毁林、开垦、修路等破坏不会使"
        "单元的指数或等级升高。原论文的景观格局指标可能因这类破坏而变好，"
        "因此改用自然用地的连通度和完整度。",
    ),
    price=Text(
        "Connectivity and interior follow the amount of natural land closely. A variety of land "
        "uses earns nothing, and a reservoir or a plantation counts as natural unless the legend "
        "says otherwise.",
        "连通度和完整度与自然用地的多少密切相关。土地利用类型多样并不加分；"
        "除非分类体系另有规定，水库和人工林也计为自然用地。",
    ),
    coefficients=PUBLISHED | {"construction": 0.0, "unused": 0.2},
    ndvi_over_land=True,
    composite="median",
    shared_months=True,
    clips_cells=True,
)
EIGHT = System(
    name="eight",
    label=Text(
        "eight: the paper's, for comparison with the literature",
        "eight：原论文体系，用于与文献对照",
    ),
    promise=Text(
        "These grades use the eight system: the paper's indicators, for comparison with the "
        "literature. It guarantees nothing about damage. For decisions, use the habitat system.",
        "本次评价采用 eight 指标体系，即原论文的八项指标，适于与文献对照。"
        "该体系不能保证破坏一定使等级下降；用于决策时请采用 habitat 体系。",
    ),
    price=Text(
        "Under the paper's indicators, ploughing up small woods or building a road can raise the "
        "index, and a lake counts as barren land.",
        "按原论文的指标，开垦小片林地或修建道路可能使指数升高，湖泊则被视同不毛之地。",
    ),
    coefficients=PUBLISHED | {"unused": 0.2},
    ndvi_over_land=False,
    composite="maximum",
    shared_months=False,
    clips_cells=False,
)
SYSTEMS = {system.name: system for system in (HABITAT, EIGHT)}


def natural_classes(named: Collection[str] | None, vital_class: str) -> tuple[str, ...]:
    """Return the classes that count as natural land. The vital class always counts.

    >>> natural_classes(["water"], "forest"), natural_classes(None, "unused")
    (('forest', 'water'), ('forest', 'grassland', 'unused', 'water'))
    """
    return tuple(sorted({*(NATURAL if named is None else named), vital_class}))
