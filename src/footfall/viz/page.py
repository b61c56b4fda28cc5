"""report.html: one file, which needs no server and no network."""

import math
from typing import TYPE_CHECKING

from footfall.analysis.results import numbered
from footfall.analysis.trajectories import Trajectories
from footfall.core.progress import Progress, silent
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.io.counts import counts_csv
from footfall.scene import Scene
from footfall.viz import data, summary
from footfall.viz.mosaic import Mosaic
from footfall.viz.packing import pack
from footfall.viz.palette import COLOUR_CODES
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
    people, stays = data.people_data(Trajectories.in_groups(tracks), site.scale)
    headcount = data.headcount(stays, times, counts.step)
    trajectories = Trajectories.of(data.thinned(tracks))
    drawn = data.crowd_data(trajectories, site, people["id"]) | {
        "times": pack(times, 0.001),
        "frames": pack(timeline.frame),
        **data.calendar_data(site.start, *times[[0, -1]]),
        "covered": counts.covered.ravel().tolist(),
        "people": people,
        "headcount": pack(headcount),
        "floor": data.floor_data(site),
        "marks": data.marks_data(site, counts),
        "journeys": data.journeys_data(counts, people["id"]),
        "views": [data.view_data(site, view) for view in site.views],
        "csv": counts_csv(intervals := counts.intervals, site.start),
        "truth": None,
        "footage": None,
    }
    mistakes: list[dict] = []
    if truth:
        from footfall.analysis.mistakes import assess  # SciPy is slow to load.

        true, true_times, mistakes = assess(tracks, truth, timeline)
        drawn["truth"] = {"rows": data.places_data(true, true_times, site), "mistakes": mistakes}
    if footage and any(view.read for view in site.views):
        from footfall.viz.embedded_video import embed_video

        needed = [mistake["time"] for mistake in mistakes]
        drawn["footage"], doubts = embed_video(site.views, timeline, trajectories, progress, needed)
        drawn["doubts"], drawn["palette"] = [doubt._asdict() for doubt in doubts], COLOUR_CODES
    wall = Mosaic(site.views, site.room_for_views(_STAGE), most_zoom=math.inf)
    return TEMPLATES.get_template("page.html").render(
        site=site,
        data=drawn,
        anyone=len(tracks) > 0,
        subtitle=summary.subtitle(site, times, timeline.frame, counts),
        when=summary.calendar_note(site.start, times),
        headline=summary.headline(people, headcount.max(), site),
        health=(health := tracks.recording and tracks.recording.health),
        faults=health and summary.faults_during(health, *counts.edges[[0, -1]]),
        cards=summary.count_cards(counts, intervals),
        scores=truth and truth.scores(),
        duration=summary.duration,
        modules=import_map(),
        camera_columns=wall.columns,
        wall_shape=wall.size[0] / max(wall.size[1], 1),
    )
