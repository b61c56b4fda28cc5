"""Search one stage's settings on the development cases, or show what each of them earns.

A search takes steps of SPSA: two opposite changes of every setting at once, on one case, so that no
setting can fit one lucky link. It prints the settings, and each case's merit before and after.
"""

import math

import numpy as np
from development import box_cases, fused_cases, ground_cases
from protocol import parser

from footfall import TrackerConfig

STAGES = {  # The cases, and the groups of settings.
    "boxes": (box_cases, ("boxes.", "faint.", "camera_motion.", "tracklets.", "postprocess.box")),
    "ground": (ground_cases, ("motion.", "ground.", "postprocess.")),
    "fusion": (fused_cases, ("fusion.",)),
}
SHARES = (
    "flicker", "sure", "chance", "score", "relief", "iou", "outlier_rate", "recall", "no_match",
)  # fmt: skip
"""Settings whose names end so must stay below 1."""
OFF = {  # The changes that turn a mechanism off.
    "boxes": {
        "splitting": {"tracklets.split_residual": 1e9},
        "pardon": {"tracklets.rounds.1.pardon": 0},
        "revival": {"tracklets.revival": 1e9},
        "cheap births at the border": {"tracklets.birth.border": 1},
        "perspective": {"boxes.perspective": 0},
        "diffusion": {"boxes.diffusion": 0},
        "the vote on the camera's move": {"camera_motion.vote": 0},
        "the rules for faint boxes": {"faint.share": 0, "faint.sure": 0},
        "registering again": {"camera_motion.still": 1e9},
    },
    "ground": {
        "the birth map": {"ground.birth_rounds": 0},
        "walking out": {"ground.walking_out": 8},
        "the flow in tail swaps": {"ground.flow_weight": 0},
        "cuts where people meet": {"ground.confusable": 0.01},
        "two memories": {"ground.short_memory": 100},
        "appearance": {"ground.appearance.limit": 0},
        "heavier long steps": {"ground.independent_step": 1e9},
        "occlusion in gaps": {"ground.occlusion.enough": 1e9},
        "occlusion in scores": {"ground.occlusion.reward": 0},
        "strides": {"ground.pace.least_stride": 1e9},
        "rests": {"ground.rest.longest_gap": 0},
        "shorter exits": {"ground.longest_exit": 10},
    },
    "fusion": {
        "the sensor model": {"fusion.em_rounds": 0},
        "views that see nobody": {"fusion.recall": 0},
        "personal space": {"fusion.collision_cost": 0},
        "feet behind others": {"fusion.hidden_feet": 0, "fusion.hidden_length": 0},
        "personal space in depth": {"fusion.collision_blur": 0},
        "children": {"fusion.short_odds": -100},
    },
}
PROBE, PACES = 0.2, (0.002, 0.0005)
"""In the logarithm of a setting; the pace falls from first to last."""


def scaled(start, factors):
    values = {name: value * f for (name, value), f in zip(start.items(), factors, strict=True)}
    return values | {name: min(v, 0.98) for name, v in values.items() if name.endswith(SHARES)}


def search(cases, start, steps):
    rng, place, trail = np.random.default_rng(0), np.zeros(len(start)), []
    for pace in np.geomspace(*PACES, steps):
        case, change = cases[rng.integers(len(cases))], rng.choice([-PROBE, PROBE], len(place))
        tried = (scaled(start, np.exp(place + way * change)) for way in (1, -1))
        up, down = (case(TrackerConfig().updated(settings)) for settings in tried)
        place = place + pace * np.clip((up - down) / 2, -3, 3) * change / PROBE**2
        trail.append(place)
    return scaled(start, np.exp(np.mean(trail[steps // 2 :], 0)))


def print_changes(cases, variants):
    def merits(changes):
        return np.array([case(TrackerConfig().updated(changes)) for case in cases.values()])

    print("| | mean |", " | ".join(cases), "|\n|---|" + "--:|" * (len(cases) + 1))
    base = merits({})
    print("| defaults |", " | ".join(f"{v:.2f}" for v in (base.mean(), *base)), "|")
    for name, changes in variants.items():
        gain = merits(changes) - base
        print(f"| {name} |", " | ".join(f"{v:+.2f}" for v in (gain.mean(), *gain)), "|", flush=True)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("stage", choices=STAGES)
    arguments.add_argument("--steps", type=int, default=2000, help="of the search")
    arguments.add_argument("--only", default="", help="settings whose names start with this")
    arguments.add_argument("--ablate", action="store_true", help="turn each mechanism off")
    arguments.add_argument("--vary", action="store_true", help="halve and double each setting")
    options = arguments.parse_args()
    make_cases, groups = STAGES[options.stage]
    cases = make_cases(options.data, options.work)
    start = {
        name: value
        for name, value in TrackerConfig().settings().items()
        if name.startswith(groups) and name.startswith(options.only)
        if isinstance(value, float) and 0 < abs(value) < math.inf
    }
    if options.ablate:
        variants = {f"without {name}": off for name, off in OFF[options.stage].items()}
    elif options.vary:
        variants = {f"{n} * {f}": scaled({n: v}, [f]) for n, v in start.items() for f in (0.5, 2)}
    else:
        variants = {"searched": search(list(cases.values()), start, options.steps)}
        print({name: float(f"{value:.3g}") for name, value in variants["searched"].items()})
    print_changes(cases, variants)


if __name__ == "__main__":
    main()
