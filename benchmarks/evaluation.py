"""footfall eval beside TrackEval and py-motmetrics, from the same files to the scores.

python benchmarks/evaluation.py DATA

The tracks are those of `footfall link`. TrackEval computes HOTA, CLEAR and identity, as footfall
does; py-motmetrics computes its MOTChallenge table, which has no HOTA and no distractor rule.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

SEQUENCES = "MOT17-DPM/MOT17-04-DPM", "MOT15/TUD-Campus"


# Each imports its own library, so that a fresh process pays for that one only.
def by_footfall(tracks, folder):
    import footfall

    scores = footfall.evaluate(tracks, folder)
    return scores.hota, scores.mota, scores.idf1


def by_trackeval(tracks, folder):
    from trackeval import datasets, metrics

    quiet, results = {"PRINT_CONFIG": False}, tracks.parent
    dataset = datasets.MotChallenge2DBox(
        {"GT_FOLDER": folder.parent, "SEQ_INFO": {folder.name: None}, "SKIP_SPLIT_FOL": True}
        | {"TRACKERS_FOLDER": results.parent, "TRACKERS_TO_EVAL": [results.name]}
        | {"TRACKER_SUB_FOLDER": "", "BENCHMARK": folder.parent.name[:5], **quiet}
    )
    raw, scores = dataset.get_raw_seq_data(results.name, folder.name), {}
    data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
    for metric in (metrics.HOTA, metrics.CLEAR, metrics.Identity):
        scores |= metric(dict(quiet)).eval_sequence(data)
    return 100 * scores["HOTA"].mean(), 100 * scores["MOTA"], 100 * scores["IDF1"]


def by_motmetrics(tracks, folder):
    import motmetrics
    import numpy as np

    np.asfarray = lambda values: np.asarray(values, float)  # noqa: NPY201  It predates NumPy 2.
    truth = motmetrics.io.loadtxt(folder / "gt/gt.txt", min_confidence=1)
    events = motmetrics.utils.compare_to_groundtruth(truth, motmetrics.io.loadtxt(tracks))
    scores = motmetrics.metrics.create().compute(
        events, metrics=motmetrics.metrics.motchallenge_metrics
    )
    return None, 100 * scores.mota.iloc[0], 100 * scores.idf1.iloc[0]


SCORERS = {"footfall": by_footfall, "TrackEval": by_trackeval, "py-motmetrics": by_motmetrics}


def main(data):
    from sequences import median_seconds

    import footfall

    for folder in (data / "mot" / name for name in SEQUENCES):
        tracks = Path(tempfile.mkdtemp()) / f"{folder.name}.txt"
        footfall.link(folder, tracks)
        files, scores = (tracks, folder), {}
        commands = {name: [__file__, name, *files] for name in SCORERS}
        commands["footfall"] = ["-m", "footfall", "eval", *files]
        calls = {
            name: lambda name=name, f=files, s=scores: s.update({name: SCORERS[name](*f)})
            for name in SCORERS
        }
        starts = {
            name: lambda c=words: subprocess.run(
                [sys.executable, *c], check=True, capture_output=True
            )
            for name, words in commands.items()
        }
        warm, cold = median_seconds(calls, 3), median_seconds(starts, 3)
        print(f"\n| {folder.name} | HOTA / MOTA / IDF1 | a call, ms | times footfall's ", end="")
        print("| a process, s | times footfall's |\n|---|---|" + "--:|" * 4)
        for name in SCORERS:
            figures = " / ".join("-" if v is None else f"{v:.3f}" for v in scores[name])
            call, process = (taken[name] / taken["footfall"] for taken in (warm, cold))
            print(
                f"| {name} | {figures} | {warm[name] * 1e3:,.0f} | {call:.1f} "
                f"| {cold[name]:.2f} | {process:.1f} |"
            )


if __name__ == "__main__":
    if sys.argv[1] in SCORERS:
        SCORERS[sys.argv[1]](*map(Path, sys.argv[2:]))
    else:
        main(Path(sys.argv[1]))
