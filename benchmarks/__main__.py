"""`make bench`: measure, print Markdown tables, and fail if a target is missed."""

import argparse
import sys

from benchmarks import comfort, every_tool, peers, rig

PARTS = {
    "start": peers.start,
    "tail": peers.tail,
    "search": peers.search,
    "behind": peers.behind,
    "keys": comfort.keys,
    "cost": comfort.cost,
    "tools": every_tool.run,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--seed", type=int, default=7, help="for the homes and the queries")
args = parser.parse_args()
if unknown := set(args.parts) - PARTS.keys():
    parser.error(f"there is no part {unknown.pop()}")
if not args.parts or {"start", "tail"} & set(args.parts):
    rig.peer("toolong")  # installed while pip still has the user's settings
rig.isolate()
report = rig.Report()
for part in args.parts or PARTS:
    PARTS[part](report, args.seed)
sys.exit(f"\nMissed: {'; '.join(report.missed)}" if report.missed else 0)
