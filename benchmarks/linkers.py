"""The paper's Table 2: every linker on the same detections, as the median of three seeds."""

from protocol import FLOOR_LINKERS, SEEDS, SPLITS, Run, parser, print_heading, print_medians

from footfall.linking import MuSSP


def main():
    options = parser(__doc__).parse_args()
    linkers = FLOOR_LINKERS | {"mussp-flow, 40-step tracklets": MuSSP(tracklet_steps=40)}
    for name in SPLITS:
        scores = {label: [] for label in linkers}
        for seed in SEEDS:
            run = Run(options.data, options.work, name, seed)
            detections = run.detections(keep_maps=True)
            for label, linker in linkers.items():
                scores[label].append(run.scores(detections, linker))
        print_heading(name)
        for label, seeds in scores.items():
            print_medians(label, seeds)
        print()


if __name__ == "__main__":
    main()
