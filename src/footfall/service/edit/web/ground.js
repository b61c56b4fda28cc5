// What lies under the shapes: the picture, the grid, the paths and the cameras. The axes lie over them.

import { planMap } from "./board.js";
import { between, boundsOf, cornersOf, distance, minus, plus, subdivided } from "./geometry.js";

const AXES = [["x", "#e5484d", [1, 0]], ["y", "#1f9d55", [0, 1]]];
const PAPER = { ink: "#161c28", soft: "#5f6a7d" };

/** Redraws only if something that it shows has changed, as there may be many paths. */
export function drawGround(board) {
  const { site, under: pen } = board;
  const things = [board.picture, site.planPicture, site.view.paths && site.paths, site.state, ...site.state.cameras.map(({ name }) => site.camera(name))];
  things.push(JSON.stringify([board.screen.matrix, site.placed, board.camera === null || gridBounds(site)]));
  if (board.drawn?.every((thing, n) => thing === things[n])) return;
  board.drawn = things;

  pen.clear();
  if (board.size) {
    if (board.picture) drawPicture(pen, board.picture, board.size, (pixel) => board.screen.project(pixel));
    clip(board, pen);
  } else if (site.placed && site.planPicture) {
    const [plan, { project }] = [planMap(site), board.space()];
    drawPicture(pen, site.planPicture, site.draft.now.plan.size, (pixel) => project(plan.unproject(pixel)));
  }
  if (!board.map) return;
  const { project } = board.space();
  if (site.view.paths && site.paths) {
    const style = { stroke: board.camera === null ? "#8b5cf6" : "#c4b5fd", alpha: site.paths.length > 100 ? 0.22 : 0.45 };
    // One at a time, so that they darken where many go.
    for (const path of site.paths) pen.paths([path.map((point) => project(point))], style);
  }
  if (board.camera !== null) drawGridInPicture(board, gridBounds(site));
  if (board.size) return;
  drawGridFromAbove(board);
  drawCameras(board);
}

export function clip({ screen, bounds }, { context }) {
  const [low, high] = bounds.map((corner) => screen.project(corner));
  context.beginPath();
  context.rect(...low, ...minus(high, low));
  context.clip();
}

function drawPicture({ context }, image, [width, height], place) {
  const [start, right, below] = [[0, 0], [width, 0], [0, height]].map((corner) => place(plus(corner, [-0.5, -0.5])));
  context.save();
  context.transform(...minus(right, start), ...minus(below, start), ...start);
  context.drawImage(image, 0, 0, 1, 1);
  context.restore();
}

/** The whole metres, in the user's frame, around the area, or else around the points or what is seen. */
function gridBounds(site) {
  const area = site.shapes.find(({ kind }) => kind === "area")?.points;
  const clicked = site.draft.now.cameras.flatMap(({ rows }) => rows.map(({ place }) => place).filter(Boolean));
  const places = [area, clicked, site.state.seen.flat(), [[0, 0]]].find((some) => some?.length);
  const { frame } = site;
  const [low, high] = boundsOf(places.map((place) => frame.project(place)));
  const margin = places === clicked ? 1 : 0;
  return [low.map((value) => Math.floor(value - margin)), high.map((value) => Math.ceil(value + margin))];
}

const roundStep = (least) => [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((step) => step >= least);

/** For each axis, its multiples of `step` within the bounds, each with the ends of its line. */
function gridLines([low, high], step) {
  return [0, 1].flatMap((axis) => {
    const first = Math.ceil(low[axis] / step);
    return Array.from({ length: Math.floor(high[axis] / step) - first + 1 }, (_, n) => {
      const value = +((first + n) * step).toFixed(3);
      return { axis, value, ends: [low.with(axis, value), high.with(axis, value)] };
    });
  });
}

function placer(board) {
  const [{ frame }, { project }] = [board.site, board.space()];
  return (point) => project(frame.unproject(point));
}

function drawGridFromAbove(board) {
  const { under: pen, site: { frame, placed } } = board;
  const [place, { unproject }, step] = [placer(board), board.space(), roundStep(36 / board.scale)];
  const shown = boundsOf([[0, 0], [pen.width, pen.height]].map((corner) => frame.project(unproject(corner))));
  const lines = gridLines(shown, step);
  pen.paths(lines.map(({ ends }) => ends.map(place)), { stroke: PAPER.soft, alpha: placed ? 0.16 : 0.22 });
  const style = { colour: pen.theme.soft, size: 10, fill: pen.theme.card, alpha: 0.9 };
  for (const { axis, value, ends } of lines) {
    const [x, y] = place(ends[0]);
    const clear = axis ? y > 40 && y < pen.height - 24 : x > 36 && x < pen.width - 12;
    if (clear) pen.tag(String(value), axis ? [0, y] : [x, pen.height], style);
  }
}

function drawGridInPicture(board, bounds) {
  const [pen, place, side] = [board.under, placer(board), Math.max(1, ...minus(bounds[1], bounds[0]))];
  const lines = gridLines(bounds, Math.max(1, roundStep(side / 60))).map(({ ends }) => subdivided(ends, 48).map(place));
  pen.paths(lines, { stroke: "#000", alpha: 0.12, width: 2.5 });
  pen.paths(lines, { stroke: "#fff", alpha: 0.4 });
  const taken = [];
  for (const spot of numbered(bounds)) {
    const at = place(spot);
    if (!board.shows(at) || taken.some((other) => distance(other, at) < 60)) continue;
    taken.push(at);
    pen.circle(at, 2, { fill: "#fff", stroke: PAPER.ink });
    pen.tag(spot.join(", "), plus(at, [0, 11]), { fill: PAPER.ink, colour: "#fff", size: 9, alpha: 0.65 });
  }
}

/** A few places with round coordinates. */
function numbered(bounds) {
  const lines = gridLines(bounds, Math.max(1, roundStep(Math.max(1, ...minus(bounds[1], bounds[0])) / 4)));
  const [xs, ys] = [0, 1].map((wanted) => lines.filter(({ axis }) => axis === wanted).map(({ value }) => value));
  return ys.flatMap((y) => xs.map((x) => [x, y]));
}

/** At the origin, or in a picture that does not show it, at a numbered place. */
export function drawAxes(board) {
  const [pen, place, bounds] = [board.pen, placer(board), gridBounds(board.site)];
  const fits = (spot) => [[0, 0], [1, 0], [0, 1]].every((move) => board.shows(place(plus(spot, move))));
  const spot = board.camera === null ? [0, 0] : [[0, 0], ...numbered(bounds)].find(fits);
  if (!spot) return;
  const start = place(spot);
  for (const [name, colour, move] of AXES) {
    const metre = place(plus(spot, move));
    const length = distance(start, metre) || 1;
    const reach = board.camera === null ? 36 : length;
    pen.arrow(start, between(start, metre, reach / length), { stroke: colour, width: 2.5 }, 7);
    const tip = between(start, metre, (reach + 11) / length);
    if (board.shows(tip)) pen.tag(name, tip, { fill: colour, colour: "#fff", size: 10 });
  }
  if (!spot.some(Boolean)) pen.circle(start, 4, { fill: "#fff", stroke: PAPER.ink, width: 1.5 });
}

/** Each where it stands, or at the edge if that is further off. */
function drawCameras(board) {
  const [{ site, under: pen }, { project }] = [board, board.space()];
  for (const { name } of site.state.cameras) {
    const camera = site.camera(name);
    if (!camera?.position) continue;
    const stand = project(camera.position);
    const [x, y] = minus(project(plus(camera.position, camera.heading)), stand);
    const over = Math.max(1, ...minus(stand, board.middle).map((away, axis) => Math.abs(away) / (board.middle[axis] - 44)));
    if (over > 1 && board.zoom > 1) continue;
    const at = between(board.middle, stand, 1 / over);
    const turned = ([ahead, aside]) => plus(at, [ahead * x - aside * y, ahead * y + aside * x], 1 / (Math.hypot(x, y) || 1));
    pen.paths([[[0, 0], [40, 22], [40, -22]].map(turned)], { fill: PAPER.soft, alpha: 0.2 });
    pen.paths([cornersOf([[-10, -5], [3, 5]]).map(turned), [[3, 0], [10, 5], [10, -5]].map(turned)], { fill: PAPER.soft });
    pen.tag(name, plus(at, [0, y > 0 ? -19 : 19]), { fill: PAPER.soft, colour: "#fff", size: 10 });
  }
}
