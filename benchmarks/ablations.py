"""The paper's Table 3, on PETS with the fast preset and mussp, as the median of three seeds."""

from protocol import SEEDS, Run, parser, print_heading, print_medians

from footfall.flownet.settings import PRESETS
from footfall.linking import LINKERS

SHORT = {"step_limits": (1000, 1000)}
"""A short schedule, for every row alike."""
CHANGES = {
    "none": {},
    "lambda-5": {"motion_weight": 5.0},
    "lambda-10": {"motion_weight": 10.0},
    "no-augmentation": {"augment": False},
    "single-scale": {"scales": (1,)},
    "no-flow": {"flow": False},
    "no-cycle-loss": {"cycle_weight": 0.0},
}


def main():
    options = parser(__doc__).parse_args()
    print_heading("change")
    for variant, change in CHANGES.items():
        preset = PRESETS["fast"].model_copy(update=SHORT | change)
        runs = [Run(options.data, options.work, "pets2009", seed, variant) for seed in SEEDS]
        print_medians(
            variant, [run.scores(run.detections(preset), LINKERS["mussp"]) for run in runs]
        )


if __name__ == "__main__":
    main()
