"""The examples: where their files are, and the generators of the simulated ones."""

from pathlib import Path

EXAMPLES = ("yunnan", "tengger", "simulated")


def example_path(relative: str) -> Path:
    """The path of a file in `sites/` or `data/`, in an installed package or in a checkout."""
    here = Path(__file__).parent
    return (here if (here / "sites").is_dir() else here.parents[1]) / relative
