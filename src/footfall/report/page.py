"""report.html: one file, with no script and no network."""

from html import escape
from importlib.resources import files
from string import Template

import numpy as np

from footfall.report.floor import colour, draw_floor
from footfall.scene import Scene
from footfall.scene.clock import Timeline
from footfall.tracks import Tracks


def render_report(scene: Scene, timeline: Timeline, tracks: Tracks) -> str:
    order = np.argsort(tracks.id, kind="stable")
    people = np.split(order, np.flatnonzero(np.diff(tracks.id[order])) + 1) if len(tracks) else []
    numbered = timeline.frame[~np.isnan(timeline.frame)]
    stretches, rows = {}, []
    for person in (tracks[rows] for rows in people):
        # No line is drawn, and no distance counted, where the person has no rows.
        breaks = np.flatnonzero(np.diff(np.searchsorted(numbered, person.frame)) > 1) + 1
        number = int(person.id[0])
        stretches[number] = np.split(person.xy, breaks)
        walked = sum(np.hypot(*np.diff(part, axis=0).T).sum() for part in stretches[number])
        rows.append(
            f'<tr><td><span style="color:{colour(number)}">●</span> {number}</td>'
            f"<td>{person.time[0]:.1f}</td><td>{person.time[-1]:.1f}</td><td>{walked:.1f}</td>"
            f"<td>{np.hypot(*person.velocity.T).mean():.2f}</td></tr>"
        )
    found = f"Tracks: {len(people)}" if people else "Nobody was found"
    summary = (
        f"{found}. Frames {numbered[0]:.0f} to {numbered[-1]:.0f} ({np.ptp(timeline.time):.0f} s). "
        f"Cameras: {', '.join(feed.name for feed in scene.feeds)}. "
        "The floor is in metres, and a dot marks where each track starts."
    )
    page = Template((files("footfall.report") / "page.html").read_text(encoding="utf-8"))
    return page.substitute(
        title=escape(scene.path.name),
        summary=escape(summary),
        floor=draw_floor(scene, stretches),
        rows="\n".join(rows),
    )
