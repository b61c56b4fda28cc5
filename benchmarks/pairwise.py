"""The pairwise costs of Chari et al.

python benchmarks/pairwise.py DATA table|relaxations|small|terms

table        their table on DATA/mot/Milan, by `footfall link` with the options in milan.args
relaxations  Frank-Wolfe beside the linear programme, on the same problems
small        random small problems beside their exact optima
terms        what each term does to the default linker
"""

import shlex
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from sequences import load, pool
from testbed.oracles.quadratic import exact_optimum, random_problem
from testbed.street import detect, heads, scored, street

import footfall
from footfall.cli.commands.link import app
from footfall.jobs.evaluate import compare
from footfall.linking import base
from footfall.metrics.scores import summarise
from footfall.solver import Search, solve_quadratic
from footfall.solver.quadratic import minimise
from footfall.solver.solution import relative_gap

OPTIONS = shlex.split((Path(__file__).parent / "milan.args").read_text())
OUTPUT = Path(tempfile.mkdtemp()) / "tracks.txt"
RADIUS = 1.0


def link_milan(folder, **changes):
    """Call `footfall.link` as the command would."""
    fps = "25" if folder.name.startswith("TUD") else "7"
    words = [
        "link",
        folder,
        "-o",
        OUTPUT,
        "--fps",
        fps,
        "--calibration",
        folder / "calibration.xml",
    ]
    _, given, _ = app.parse_args([*map(str, words), *OPTIONS])
    return footfall.link(*given.args, **given.kwargs | changes)


def table(data):
    print("| sequence | | Rcll | Prcn | GT | MT | PT | ML | FP | FN | IDs | FM | MOTA | MOTP |")
    print("|---|---|" + "--:|" * 12)

    def show(name, method, frames):
        s = summarise(frames, RADIUS, trackeval=True)
        counts = s.people, s.mostly_tracked, s.partly_tracked, s.mostly_lost, s.false, s.missed
        cells = [
            s.recall,
            s.precision,
            *counts,
            s.switches,
            s.fragments,
            s.mota,
            100 * (1 - s.motp / RADIUS),
        ]
        cells = [f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells]
        print(f"| {name} | {method} | {' | '.join(cells)} |")

    compared = defaultdict(list)
    for folder in sorted((data / "mot/Milan").iterdir()):
        for method, changes in {"NF": {"overlap": 0, "smoothness": 0}, "NF+pairwise": {}}.items():
            link_milan(folder, **changes)
            frames = compare(
                OUTPUT, folder, radius=RADIUS, calibration=folder / "calibration.xml"
            ).frames
            compared[method] += frames
            show(folder.name, method, frames)
    for method, sequences in compared.items():
        show("pooled", method, sequences)


def relaxations(data):
    print("| sequence | variables | pairs | Frank-Wolfe, ms | LP, ms | ratio ", end="")
    print(
        "| Frank-Wolfe's answer above the LP's | gap, own bound | gap, better bound |\n|---|"
        + "--:|" * 8
    )
    for folder in sorted((data / "mot/Milan").iterdir()):
        with mock.patch.object(base, "minimise", wraps=minimise) as posed:
            link_milan(folder)
        network, pairwise, _, search = posed.call_args.args
        # The solver has already moved Q's diagonal into the costs.
        pairwise = tuple(part[pairwise[0] != pairwise[1]] for part in pairwise)
        answers, seconds = {}, defaultdict(list)
        for relaxation in ("frank-wolfe", "lp") * 4:
            start = time.process_time()
            answers[relaxation] = minimise(
                network, pairwise, None, replace(search, relaxation=relaxation)
            )
            seconds[relaxation].append(time.process_time() - start)
        (quick, exact), (fast, slow) = (
            answers.values(),
            (np.median(s[1:]) for s in seconds.values()),
        )
        gap = relative_gap(quick.cost, max(quick.bound, exact.bound))
        print(
            f"| {folder.name} | {len(network.cost):,} | {len(pairwise[0]):,} | {fast * 1e3:.1f} "
            f"| {slow * 1e3:.0f} | {slow / fast:.0f} | {relative_gap(quick.cost, exact.cost):.2%} "
            f"| {quick.gap:.2%} | {gap:.2%} |"
        )


def small(_):
    problems = [
        (random_problem(np.random.default_rng(n)), 2 if n % 2 else None) for n in range(1000, 1200)
    ]
    optima = np.array([exact_optimum(**problem, tracks=tracks) for problem, tracks in problems])
    print("| relaxation | rounding | polish | within 1% | bound above the optimum |")
    print("|---|---|---|--:|--:|")
    for relaxation in ("frank-wolfe", "lp"):
        for search in (Search(), Search(polish=None), Search(rounding="hamming", polish=None)):
            search = replace(search, relaxation=relaxation)
            found = [solve_quadratic(**p, tracks=tracks, search=search) for p, tracks in problems]
            cost, bound = np.array([(best.cost, best.bound) for best in found]).T
            close, above = (
                (cost - optima <= 0.01 * np.abs(optima) + 1e-9).mean(),
                (bound > optima + 1e-6).sum(),
            )
            print(f"| {relaxation} | {search.rounding} | {search.polish} | {close:.1%} | {above} |")


def terms(data):
    variants = {
        "no term": {"overlap": 0},
        "overlap": {},
        "overlap and smoothness": {"smoothness": 1},
    }
    results = defaultdict(lambda: defaultdict(list))
    for s in load(data):
        for name, options in variants.items():
            results[s.group][name].append(s.compared(footfall.link(s.rows, fps=s.fps, **options)))
    print("| HOTA / MOTA / IDF1 |", " | ".join(variants), "|\n|" + "---|" * (len(variants) + 1))
    for group, own in results.items():
        cells = (f"{s.hota:.1f} / {s.mota:.1f} / {s.idf1:.1f}" for s in map(pool, own.values()))
        print(f"| {group} |", " | ".join(cells), "|")

    print("\n| simulated heads and bodies | false | missed | switches |\n|---|--:|--:|--:|")
    for weight in (0, 1):
        errors = np.zeros(3, int)
        for seed in range(1, 11):
            truth = street(seed)
            bodies = detect(truth, seed, faint=0.3, false=0.5)
            tops = detect(heads(truth), seed + 100, jitter=0.05, faint=0.3, false=0.5)
            s = scored(footfall.link(bodies, fps=15, second=tops, cooccurrence=weight), truth)
            errors += s.false, s.missed, s.switches
        print(f"| --cooccurrence {weight} |", " | ".join(map(str, errors)), "|")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (table, relaxations, small, terms)}
    parts[sys.argv[2]](Path(sys.argv[1]))
