"""Makes the inputs, runs ecohealth beside its peers, checks that they agree, prints Markdown."""

import sys
from argparse import ArgumentParser
from compileall import compile_dir
from pathlib import Path
from tempfile import gettempdir

from benchmarks.tables import TABLES
from benchmarks.timing import ROOT, Bench

parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
parser.add_argument("--repeats", type=int, default=3, help="rounds to take the median of")
parser.add_argument(
    "--data",
    type=Path,
    default=Path(gettempdir(), "ecohealth-benchmarks"),
    help="where the inputs are kept: about 6 GB",
)
parser.add_argument(
    "--peer-python", default=sys.executable, help="a Python that has landschaft and pygeoda too"
)
options = parser.parse_args()
(options.data / "out").mkdir(parents=True, exist_ok=True)
# As pip does on installing: the peers need not compile their source at each start either.
compile_dir(ROOT / "ecohealth", quiet=1)
bench = Bench(options.data.absolute(), options.repeats, options.peer_python)

for table in map(TABLES.get, options.only):
    print(f"\n### {table.__doc__}\n")
    for number, row in enumerate(table(bench)):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
