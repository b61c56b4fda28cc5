// The list of shapes, with their names and counts.

import { byId, element } from "footfall/basics.js";
import { button, keyed, sentence, show } from "./forms.js";
import { distance } from "./geometry.js";
import { COLOURS, totalsOf } from "./marks.js";
import { changeShape, removeShape } from "./tools.js";

const HINTS = {
  select: "Drag a shape or its corners. Drag the background to pan, and scroll to zoom.",
  line: "Click both ends of the line, on the floor or in a picture.",
  zone: "Click the zone's corners, on the floor or in a picture.",
  area: "Click the corners of the floor to report on. It replaces the present area.",
  obstacle: "Click the corners of floor on which nobody can stand.",
  ignore: "In a picture, click around a mirror, a screen or a poster.",
};

function makeItem(site, { id, kind, camera }) {
  const title = { area: "Area", obstacle: "Obstacle", ignore: `Ignored in ${camera}` }[kind];
  const name = title ? button(title, title) : element("input", { ariaLabel: `Name of the ${kind}`, maxLength: 200 });
  name.oninput = () => changeShape(site, id, (shape) => (shape.name = name.value.trim()), `name ${id}`);
  const reverse = button("⇄", "Reverse", () => changeShape(site, id, ({ points }) => points.reverse()));
  const item = element("li", {}, name, kind === "line" ? reverse : element("span"), button("×", "Delete", () => removeShape(site, id)), element("p"));
  item.style.setProperty("--shape", COLOURS[kind]);
  const select = () => site.view.selected !== id && site.look({ selected: id, corner: null, tool: "select", sketch: null });
  item.addEventListener("focusin", select);
  item.addEventListener("pointerdown", select);
  return item;
}

function sizeOf({ kind, points }, frame) {
  const path = points.map((point) => frame.project(point));
  if (kind === "line") return `${path.slice(1).reduce((sum, end, n) => sum + distance(path[n], end), 0).toFixed(1)} m`;
  const twice = path.reduce((sum, [x], n) => sum + x * (path[(n + 1) % path.length][1] - path.at(n - 1)[1]), 0);
  return kind === "ignore" ? "" : `${Math.abs(twice / 2).toFixed(1)} m²`;
}

/** Returns the hint. */
export function showShapes(site) {
  const { shapes, view, frame } = site;
  keyed(byId("shapes"), shapes.map(({ id }) => id), (_, n) => makeItem(site, shapes[n])).forEach((item, n) => {
    const [shape, found = {}] = [shapes[n], site.counts.get(shapes[n].id)];
    const fault = found.fault ?? (found.outside && "lies outside the area, where nobody is counted");
    const stay = found.dwell ? `${found.dwell.toFixed(1)} s each` : "";
    item.classList.toggle("chosen", shape.id === view.selected);
    if (item.firstChild.matches("input")) show(item.firstChild, shape.name);
    item.lastChild.className = fault ? "bad" : "";
    item.lastChild.textContent = fault ? sentence(`it ${fault}`) : [totalsOf(found), stay, sizeOf(shape, frame)].filter(Boolean).join(" · ");
  });
  const counted = shapes.some(({ kind }) => ["line", "zone"].includes(kind));
  byId("no-shapes").hidden = counted;
  byId("no-tracks").hidden = !counted || site.paths !== null;
  return [view.sketch?.points.length > 2 ? "Click the first corner again, or press Enter, to finish." : HINTS[view.tool]];
}
