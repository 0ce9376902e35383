"""python -m tests.simulation --days N [--first SEED]. One day alone prints its trace."""

import argparse
import sys
import time
import traceback
from collections import Counter

from tests.simulation.shortcuts import shortcuts
from tests.simulation.world import World


def main():
    parser = argparse.ArgumentParser(description="Runs the relay through seeded days of faults.")
    parser.add_argument("--days", type=int, default=1, help="how many, one seed each")
    parser.add_argument("--first", type=int, default=0, metavar="SEED", help="the first seed")
    given = parser.parse_args()

    totals, failed = Counter(), 0
    with shortcuts():
        for seed in range(given.first, given.first + given.days):
            world = World(seed)
            try:
                world.run()
            except Exception as error:
                failed += 1
                print(f"seed {seed}: {error!r}", flush=True)
                world.note(traceback.format_exc())
            totals.update(
                mails=len(world.smtp.accepted),
                replies=len(world.owner.replies),
                faults=world.faults.count,
            )
    if given.days == 1:
        print("\n".join(world.time.trace))
    counts = ", ".join(f"{count:,} {name}" for name, count in totals.items())
    print(f"{given.days:,} days, {failed} failed: {counts}, {time.process_time():.0f} CPU-seconds")
    return bool(failed)


sys.exit(main())
