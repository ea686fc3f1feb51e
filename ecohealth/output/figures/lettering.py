"""Draws the names that `labels` has placed."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform

from ecohealth.model.palette import INK, NO_DATA_COLOUR, ink_on
from ecohealth.output.figures.labels import Label
from ecohealth.output.figures.paths import add_paths
from ecohealth.output.figures.style import points_from


def draw_labels(
    ax: Axes, labels: Sequence[Label], paper: Transform, fills: Sequence[str] | None = None
) -> None:
    """A halo in the unit's own fill shows only where its name crosses a border.

    The halo is an artist of its own, since a path effect would turn the text into outlines.
    """
    if not labels:
        return
    grounds = [fills[one.unit] if fills and one.share_inside else "#ffffff" for one in labels]
    grounds = ["#ffffff" if ground == NO_DATA_COLOUR else ground for ground in grounds]
    leaders = [Path(label.leader) for label in labels if label.leader is not None]
    add_paths(ax, leaders, paper, ec="white", lw=1.0, alpha=0.6, zorder=3.5)
    add_paths(ax, leaders, paper, ec=INK, lw=0.35, zorder=3.5)
    halos = PathCollection(
        [label.setting.outline for label in labels],
        sizes=[1],
        offsets=[label.middle for label in labels],
        offset_transform=paper,
        transform=Affine2D(),
        facecolors=grounds,
        edgecolors=grounds,
        linewidths=1.6,
        joinstyle="round",
        zorder=5,
    )
    ax.add_collection(halos, autolim=False)
    for label, ground in zip(labels, grounds, strict=True):
        setting, (x, y) = label.setting, label.middle
        place, ink = points_from(ax, x, y, paper), ink_on(ground)
        for start, line in zip(setting.starts, setting.lines, strict=True):
            ax.text(
                *start,
                line,
                transform=place,
                size=setting.size,
                color=ink,
                zorder=5.5,
                label="name",
            )
