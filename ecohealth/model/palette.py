"""The fixed colours of every output. They stay apart for colour-blind readers."""

# Brown to green, which leaves red and blue to their usual meaning on cluster maps.
WORST_TO_BEST = ("#94480f", "#dfa24f", "#f7efb8", "#6cbfb5", "#055f63")

INK = "#1c2526"
MUTED = "#586365"

CLUSTER_COLOURS = {
    "high-high": "#c0262d",
    "low-low": "#2163ac",
    "high-low": "#f5a882",
    "low-high": "#8fc3e6",
    "not significant": "#efefec",
    "no neighbours": "#3d3545",
    "no data": "#969696",
}
NO_DATA_COLOUR = CLUSTER_COLOURS["no data"]

LAND_COLOURS = {
    "cropland": "#f7dc6a",
    "forest": "#1c6b4a",
    "grassland": "#8fbf7f",
    "water": "#3f8fd6",
    "construction": "#d1341c",
    "unused": "#e2d9d5",
}

# Low to high.
SEQUENTIAL = ("#fbf8cc", "#c4e3a4", "#6cbfa5", "#2a8c96", "#1b5a80", "#162c56")
# Low to high, where more is worse.
HARMFUL = ("#fdf6dc", "#f5d795", "#dfa24f", "#b86a22", "#85400e", "#4f2406")
# Bare to dense.
VEGETATION = ("#f6efd9", "#dfe09c", "#a6c971", "#5fa653", "#27793f", "#0b4429")
# Loss, no change, gain.
DIVERGING = ("#7f3b08", "#c4802f", "#ebcf97", "#f7f7f2", "#a9dbd3", "#3d9c95", "#05535a")

# For things without an order, such as groups and indicators: Okabe and Ito's set, then two more.
CATEGORIES = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
    "#332288",
    "#661100",
    "#cfe8d5",
)


def ink_on(colour: str) -> str:
    """The text colour that reads on a background.

    >>> ink_on("#055f63"), ink_on("#f7efb8")
    ('#ffffff', '#1c2526')
    """
    red, green, blue = bytes.fromhex(colour[1:])
    return "#ffffff" if 0.299 * red + 0.587 * green + 0.114 * blue < 130 else INK
