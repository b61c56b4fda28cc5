"""report.html: one file, which needs no server and no network."""

import math
from typing import TYPE_CHECKING

from footfall.analysis.heat import RAMP, heat_map
from footfall.analysis.results import numbered
from footfall.analysis.trajectories import Trajectories
from footfall.analysis.wall_clock import local_shifts
from footfall.core.progress import Progress, silent
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.io.counts import counts_csv
from footfall.scene import Scene
from footfall.viz import data, summary
from footfall.viz.embedded_video import embed_video
from footfall.viz.mosaic import Mosaic
from footfall.viz.packing import pack
from footfall.viz.site import Site
from footfall.viz.templates import TEMPLATES, import_map

if TYPE_CHECKING:
    from footfall.metrics.comparison import Comparison

_STAGE = (1400, 630)
"""About the room that a laptop's screen has for the floor and the cameras."""


def render_report(
    scene: Scene,
    timeline: Timeline,
    tracks: Tracks,
    *,
    footage: bool = False,
    progress: Progress = silent,
) -> str:
    """Return the page for tracks in a scene. Only with `footage` does it hold any picture of it."""
    return render_page(Site.of(scene), timeline, tracks, footage=footage, progress=progress)


def render_page(
    site: Site,
    timeline: Timeline,
    tracks: Tracks,
    *,
    footage: bool = False,
    truth: Comparison | None = None,
    progress: Progress = silent,
) -> str:
    """Return the page for tracks at a site, with the scores and mistakes if there is `truth`."""
    timeline = numbered(timeline)
    counts, times = site.count(tracks, timeline), timeline.time
    people, stays = data.people_data(Trajectories.in_groups(tracks))
    headcount = data.headcount(stays, times, counts.step)
    trajectories = Trajectories.of(data.thinned(tracks))
    heat = heat_map(trajectories, site.bounds)
    errors, scores = None, truth and truth.scores()
    if truth:
        from footfall.analysis.mistakes import assess  # SciPy is slow to load.

        found = assess(tracks, truth, timeline)
        true_rows = data.places_data(found.truth, found.time, site)
        errors = {"rows": true_rows, "mistakes": found.mistakes}
    filmed = footage and any(view.read for view in site.views)
    drawn = data.crowd_data(trajectories, site, people["id"]) | {
        "times": pack(times, 0.001),
        "frames": pack(timeline.frame),
        "clock": site.start
        and [part.tolist() for part in local_shifts(site.start, *times[[0, -1]])],
        "covered": counts.covered.ravel().tolist(),
        "people": people,
        "headcount": pack(headcount),
        "floor": data.floor_data(site, trajectories, heat),
        "marks": data.marks_data(site, counts),
        "views": [data.view_data(site, view) for view in site.views],
        "csv": counts_csv(counts.intervals, site.start),
        "truth": errors,
        "footage": embed_video(site.views, timeline, progress) if filmed else None,
    }
    wall = Mosaic(site.views, site.room_for_views(_STAGE), most_zoom=math.inf)
    top = heat.top * (100**2 if site.in_pixels else 1)
    per = "100 \N{MULTIPLICATION SIGN} 100 px" if site.in_pixels else "m²"
    return TEMPLATES.get_template("page.html").render(
        site=site,
        data=drawn,
        anyone=len(tracks) > 0,
        subtitle=summary.subtitle(site, times, timeline.frame, counts),
        headline=summary.headline(people, headcount.max(), site),
        cards=summary.count_cards(counts),
        scores=scores,
        modules=import_map(),
        camera_columns=wall.columns,
        wall_shape=wall.size[0] / max(wall.size[1], 1),
        ramp=", ".join(f"#{bytes(colour).hex()}" for colour in RAMP.tolist()),
        heat_top=f"{summary.duration(top)} per {per}",
    )
