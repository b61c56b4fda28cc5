"""report.html: one file, which needs no server and no network."""

import math
from typing import TYPE_CHECKING

import numpy as np
from jinja2 import Environment, PackageLoader

from footfall.formats.counts import counts_csv
from footfall.progress import Progress, silent
from footfall.report import data, summary
from footfall.report.counts import count_people, since_midnight
from footfall.report.heat import RAMP, heat_map
from footfall.report.mosaic import Mosaic
from footfall.report.packing import pack
from footfall.report.reel import make_reel
from footfall.report.site import Site
from footfall.report.walks import Walks
from footfall.scene import Scene
from footfall.scene.clock import Timeline
from footfall.tracks import Tracks

if TYPE_CHECKING:
    from footfall.metrics.comparison import Comparison

_TEMPLATES = Environment(
    loader=PackageLoader("footfall.report", "web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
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
    timeline = timeline[~np.isnan(timeline.frame)]
    walks, times = Walks.of(tracks), timeline.time
    counts = count_people(
        walks, site.lines, site.zones, site.area, (times[0], times[-1]), start=site.start
    )
    heat, people = heat_map(walks, site.bounds), data.people_data(walks)
    headcount = data.headcount(walks, times)
    verdict = None
    if truth:
        from footfall.report.mistakes import judge  # SciPy takes a third of a second to load.

        verdict = judge(tracks, truth, timeline)
    filmed = footage and any(view.read for view in site.views)
    drawn = data.crowd_data(walks, site) | {
        "times": pack(times, 0.001),
        "frames": pack(timeline.frame),
        "clock": since_midnight(site.start),
        "people": people,
        "headcount": pack(headcount),
        "floor": data.floor_data(site, walks, heat),
        "marks": data.marks_data(site, counts),
        "views": [data.view_data(site, view) for view in site.views],
        "csv": counts_csv(counts.intervals, site.start),
        "truth": verdict and data.truth_data(verdict, site),
        "reel": make_reel(site.views, timeline, progress) if filmed else None,
    }
    wall = Mosaic(site.views, site.room_for_views(_STAGE), most_zoom=math.inf)
    top = heat.top * (100**2 if site.in_pixels else 1)
    per = "100 \N{MULTIPLICATION SIGN} 100 px" if site.in_pixels else "m²"
    return _TEMPLATES.get_template("page.html").render(
        site=site,
        data=drawn,
        anyone=len(tracks) > 0,
        subtitle=summary.subtitle(site, times, timeline.frame, walks.step),
        headline=summary.headline(people, headcount.max(), site),
        cards=summary.count_cards(counts),
        scores=verdict and summary.score_figures(verdict.scores),
        matching=verdict and summary.matching(verdict.scores),
        camera_columns=wall.columns,
        wall_shape=wall.size[0] / max(wall.size[1], 1),
        ramp=", ".join(f"#{bytes(colour).hex()}" for colour in RAMP.tolist()),
        heat_top=f"{summary.duration(top)} per {per}",
    )
