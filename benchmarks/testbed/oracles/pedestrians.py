"""Flow, density and mean speed as PedPy computes them."""

import numpy as np
import pedpy
import polars as pl


def pedpy_measures(trajectories, line, zone, edges):
    """Return a row for each interval between `edges`, in seconds.

    Flow is the slope of the N-t curve. Speed is over the frames with someone in the zone.
    """
    given, rate = {"traj_data": trajectories}, trajectories.frame_rate
    curve, _ = pedpy.compute_n_t(**given, measurement_line=pedpy.MeasurementLine(line))
    speeds = pedpy.compute_individual_speed(
        **given,
        frame_step=round(0.2 * rate),
        speed_calculation=pedpy.SpeedCalculation.BORDER_SINGLE_SIDED,
    )
    given["measurement_area"] = pedpy.MeasurementArea(zone)
    density = pedpy.compute_classic_density(**given).density.to_numpy()
    speed = pedpy.compute_mean_speed_per_frame(**given, individual_speed=speeds).speed.to_numpy()
    slot = np.searchsorted(edges[1:-1], curve.time + 1e-6)
    frames = pl.DataFrame({"slot": slot, "density": density, "speed": speed})
    means = frames.group_by("slot", maintain_order=True).agg(
        pl.mean("density"), mean_speed=pl.col("speed").filter(pl.col("density") > 0).mean()
    )
    passed = np.interp(edges, curve.time, curve.cumulative_pedestrians)
    return means.drop("slot").with_columns(flow=np.diff(passed) / np.diff(edges))
