// What can be moved: the shapes, and pairs of points.

import { between, distance, minus, plus } from "./geometry.js";
import { clip, drawAxes } from "./ground.js";

export const COLOURS = { area: "#d98a00", line: "#1d6ff2", zone: "#0d9488", obstacle: "#6b7280", ignore: "#d926a9" };
const [WHITE, PAIR, CHOSEN, SUSPECT] = ["#fff", "#c2410c", "#0e7490", "#e11d48"];

/** An ignored region is seen from another camera only while it is selected. */
export function shapesOn({ site, camera }) {
  const isShown = (shape) => camera === null || [null, camera].includes(shape.camera) || shape === site.selected;
  return site.shapes.filter(isShown);
}

/** The selected shape's corners, and the middles of its sides, which become corners when they are dragged. */
export function handlesOn(board) {
  const { selected: shape, view } = board.site;
  if (!shape || view.tab !== "shapes" || view.tool !== "select") return [];
  const [{ points }, { project }] = [shape, board.space(shape.camera)];
  const corners = points.map((point, corner) => ({ corner, at: project(point) }));
  const middles = corners.flatMap(({ corner, at }) => {
    const before = corners.at(corner - 1);
    const roomy = at && before.at && distance(at, before.at) > 44 && (corner || shape.kind !== "line");
    // A line's very middle has its arrow, and is where one takes hold of it.
    const added = between(points[before.corner], points[corner], shape.kind === "line" ? 0.25 : 0.5);
    return roomy ? [{ corner, added, at: project(added) }] : [];
  });
  return [...corners, ...middles].filter(({ at }) => at);
}

/** Whether a board shows the pixels of the tab's pairs, and not their places. */
export function hasPixels({ id, site: { view } }) {
  return id === (view.tab === "plan" ? "plan" : `camera ${view.camera}`);
}

export function pairsOn(board) {
  const [side, { project }] = hasPixels(board) ? ["pixel", board.pixels] : ["place", board.space()];
  return (board.site.rows() ?? []).map((own, row) => ({ row, side, at: own[side] && project(own[side]) })).filter(({ at }) => at);
}

export function totalsOf(found = {}) {
  if ("in" in found) return `${found.in} in · ${found.out} out`;
  return "visits" in found ? `${found.visits} visit${found.visits === 1 ? "" : "s"}` : "";
}

export function drawMarks(board) {
  const { pen, site } = board;
  pen.clear();
  pen.context.save();
  if (board.size) clip(board, pen);
  if (!site.shapes.some(({ kind }) => kind === "area")) {
    const rings = site.state.seen.map((points) => board.outline({ points, camera: null }, true));
    pen.paths(rings, { stroke: COLOURS.area, dash: [3, 5], alpha: 0.8 });
  }
  const labels = shapesOn(board).map((shape) => drawShape(board, shape));
  if (board.map) drawAxes(board);
  pen.context.restore();
  const handles = handlesOn(board);
  pen.taken.push(...handles.map(({ at: [x, y] }) => [x - 6, y - 6, x + 6, y + 6]));
  for (const { text, at, fill } of labels) if (text && at) pen.label(text, at, { fill, colour: WHITE });
  for (const { corner, added, at } of handles) {
    const [colour, chosen] = [COLOURS[site.selected.kind], !added && corner === site.view.corner];
    pen.circle(at, added ? 3.5 : 5.5, { fill: chosen ? colour : WHITE, stroke: chosen ? WHITE : colour, width: added ? 1 : 2 });
  }
  if (site.view.sketch) drawSketch(board, site.view.sketch);
  drawPairs(board);
  if (board.cursor && board.byKeys) {
    const arms = [[12, 0], [0, 12]].map((arm) => [plus(board.cursor, arm), minus(board.cursor, arm)]);
    outlined(pen, arms, { stroke: "#000", width: 1.5 });
  }
}

/** With a white edge, so that it shows on any picture. */
function outlined(pen, paths, style) {
  pen.paths(paths, { ...style, stroke: WHITE, width: style.width + 2, alpha: 0.7 });
  pen.paths(paths, style);
}

/** Returns its label. */
function drawShape(board, shape) {
  const [{ pen, site }, path] = [board, board.outline(shape)];
  const found = site.counts.get(shape.id);
  const [stroke, chosen] = [found?.fault ? SUSPECT : COLOURS[shape.kind], shape === site.selected];
  const elsewhere = shape.camera !== null && shape.camera !== board.camera;
  if (!["line", "area"].includes(shape.kind) && path.every(Boolean)) {
    pen.paths([path], { fill: stroke, alpha: elsewhere ? 0.08 : { zone: 0.18 }[shape.kind] ?? 0.4 });
  }
  outlined(pen, [path], { stroke, width: (shape.kind === "line" ? 3 : 1.5) + chosen, dash: elsewhere ? [5, 6] : [] });
  if (shape.kind === "line") drawInward(board, shape, stroke);
  // A straight side may cross a zoomed picture with neither end in it.
  const fine = shape.camera !== board.camera ? path : path.flatMap((at, n) => (at && path[n - 1] ? [0.25, 0.5, 0.75, 1].map((share) => between(path[n - 1], at, share)) : [at]));
  const top = fine.filter(board.shows).reduce((best, at) => (best?.[1] <= at[1] ? best : at), null);
  return { text: [shape.name, totalsOf(found)].filter(Boolean).join(" · "), at: top && plus(top, [0, -17]), fill: stroke };
}

/** An arrow from the middle of a line's longest side, to its right. */
function drawInward(board, { points }, stroke) {
  const sides = points.slice(1).map((end, n) => [points[n], end]);
  const [start, end] = sides.reduce((a, b) => (distance(...a) >= distance(...b) ? a : b));
  const [[x, y], { project }] = [minus(end, start), board.space()];
  const ends = (share) => [0, 0.01].map((aside) => project(plus(between(start, end, share), [y, -x], aside)));
  const [from, towards] = [0.5, 0.3, 0.7, 0.1, 0.9].map(ends).find(([a, b]) => a && b && board.covers(a)) ?? [];
  if (!from || !distance(from, towards)) return;
  const tip = (pixels) => between(from, towards, pixels / distance(from, towards));
  board.pen.arrow(from, tip(20), { stroke: WHITE, width: 4, alpha: 0.7 }, 6);
  board.pen.arrow(from, tip(20), { stroke, width: 2 }, 6);
  board.pen.tag("in", tip(32), { fill: stroke, colour: WHITE, size: 9 });
}

function drawSketch(board, sketch) {
  const { pen, site: { hovered } } = board;
  const [stroke, { project }] = [COLOURS[sketch.kind], board.space(sketch.camera)];
  const next = hovered?.cursor && hovered.space(sketch.camera).unproject(hovered.cursor);
  outlined(pen, [board.outline({ ...sketch, points: next ? [...sketch.points, next] : sketch.points }, true)], { stroke, width: 2 });
  for (const at of sketch.points.map((point) => project(point))) if (at) pen.circle(at, 4, { fill: WHITE, stroke, width: 2 });
}

function drawPairs(board) {
  const { pen, site } = board;
  const suspects = (site.view.tab === "cameras" && site.fits.get(site.view.camera)?.suspects) || [];
  for (const { row, at } of pairsOn(board)) {
    const colour = suspects.includes(row) ? SUSPECT : row === site.view.row ? CHOSEN : PAIR;
    pen.circle(at, 7, { stroke: WHITE, width: 4, alpha: 0.8 });
    pen.circle(at, 7, { stroke: colour, width: 2 });
    pen.circle(at, 1.25, { fill: colour });
    pen.tag(`${row + 1}${suspects.includes(row) ? "?" : ""}`, plus(at, [15, -13]), { fill: colour, colour: WHITE });
  }
  if (board.id !== "plan") return;
  const { ends, metres } = site.draft.now.plan;
  const path = ends.map(board.pixels.project);
  outlined(pen, [path], { stroke: CHOSEN, width: 2 });
  for (const at of path) pen.circle(at, 3.5, { fill: WHITE, stroke: CHOSEN, width: 2 });
  if (path[1]) pen.tag(`${metres ?? "?"} m`, between(...path), { fill: CHOSEN, colour: WHITE });
}
