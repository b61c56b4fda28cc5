"""How often the audit's 95% intervals hold the truth, with simulated traffic and counters.

    python benchmarks/audit.py [AUDITS]

AUDITS is the number for each kind of traffic and of counter. The person counts without error. An
audit "to the end" stops once the page says that it has enough, which is asked every 5% more clips.
"""

import sys

import numpy as np
import polars as pl
from testbed.counters import COUNTERS, TRAFFIC, Footage

from footfall.core.config.results import AuditConfig

CONFIG, AUDITS_A_SITE = AuditConfig(), 2
FIXED = (30, 60)


def audit(footage, rng):
    """Yield the outcome at each fixed number of clips, and at the end."""
    after, clips = footage.audit(rng), CONFIG.least_clips
    while not (last := after(clips)).enough(CONFIG) and clips < len(last.sample.size):
        clips = int(1.05 * clips)
    foretold = (first := after(CONFIG.least_clips)).more(CONFIG)
    stops = {f"{n} clips": after(n) for n in FIXED} | {"to the end": last}
    for stop, counted in stops.items():
        if found := counted.estimates(CONFIG):
            truths = zip(("accuracy", "bias"), (footage.accuracy, footage.bias), found, strict=True)
            held = {
                name: low - 1e-9 <= true <= high + 1e-9 for name, true, (_, low, high) in truths
            }
            ratio = None if foretold is None else (first.seen + foretold) / last.seen
            yield {"stop": stop, "clips": counted.seen, "foretold": ratio} | held


def main(audits):
    rng, rows = np.random.default_rng(2), []
    for traffic in TRAFFIC:
        for counter in COUNTERS:
            for _ in range(audits // AUDITS_A_SITE):
                footage = Footage(traffic, counter, rng, CONFIG)
                found = (row for _ in range(AUDITS_A_SITE) for row in audit(footage, rng))
                rows += [{"traffic": traffic, "counter": counter} | row for row in found]
    table = pl.DataFrame(rows).with_columns(all=pl.lit("all"))
    stops = table["stop"].unique(maintain_order=True)
    print(f"| accuracy / bias held, % | {' | '.join(stops)} | its clips, median |")
    print("|---|" + "--:|" * (len(stops) + 1))
    for column in ("all", "traffic", "counter"):
        for (name,), own in table.group_by(column, maintain_order=True):
            parts = [own.filter(stop=stop) for stop in stops]
            cells = [
                f"{100 * p['accuracy'].mean():.1f} / {100 * p['bias'].mean():.1f}" for p in parts
            ]
            print(f"| {name} | {' | '.join(cells)} | {parts[-1]['clips'].median():.0f} |")
    ends = table.filter(stop=stops[-1])
    pairs = table.group_by("traffic", "counter", "stop").agg(pl.col("accuracy").mean())
    print("\nThe lowest: {}, {}, {}: {:.0%}".format(*pairs.sort("accuracy").row(0)))
    ratios = np.quantile(ends["foretold"].drop_nulls(), (0.1, 0.5, 0.9)).round(2)
    print(f"{len(ends)} audits. Clips foretold over those it took, at 10, 50 and 90%: {ratios}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
