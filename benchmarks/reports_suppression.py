"""Whether hidden counts can be worked out: python benchmarks/reports_suppression.py [ROUNDS]"""

import sys
from pathlib import Path

from harness import print_table

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.report.solving import attempt

KINDS = ("plain", "pools", "a stage", "periods")

if __name__ == "__main__":
    attempts = [attempt(seed) for seed in range(1000, 1000 + int(sys.argv[1] if sys.argv[1:] else 400))]
    rows = []
    for at, kind in enumerate(KINDS):
        small, hidden, solved = zip(*attempts[at :: len(KINDS)], strict=True)
        rows.append([kind, len(small), int(sum(small)), sum(hidden), sum(map(len, solved))])
    print_table(("rounds with", "rounds", "small cells", "hidden counts", "worked out"), rows)
