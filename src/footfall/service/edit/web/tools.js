// What a click, a drag or a key does to the draft.

import { byId } from "footfall/basics.js";
import { distance, distanceToPath, encloses, minus, plus, rounded } from "./geometry.js";
import { handlesOn, hasPixels, pairsOn, shapesOn } from "./marks.js";

const NOT_FLOOR = "That spot is above the horizon, and not on the floor.";
const digitsOf = ({ camera }) => (camera === null ? 2 : 0);
const least = ({ kind }) => (kind === "line" ? 2 : 3);

export const isAiming = ({ view, draft }) => ({ shapes: view.tool !== "select", cameras: true, plan: draft.now.plan !== null })[view.tab];

function nearest(things, at, reach) {
  return things.filter((thing) => distance(thing.at, at) <= reach).sort((a, b) => distance(a.at, at) - distance(b.at, at))[0];
}

/** What is within `reach` of a point of the screen: a pair's end, a handle or a shape. */
export function thingAt(board, at, reach) {
  const { view } = board.site;
  if (view.tab !== "shapes") return view.tab === "plan" && view.planTool !== "pairs" ? null : nearest(pairsOn(board), at, reach);
  if (view.tool !== "select") return null;
  const handle = nearest(handlesOn(board), at, reach);
  if (handle) return { ...handle, shape: board.site.selected };
  const outlines = shapesOn(board).map((shape) => ({ shape, path: board.outline(shape) })).reverse();
  const isSolid = ({ shape, path }) => !["line", "area"].includes(shape.kind) && [null, board.camera].includes(shape.camera) && path.every(Boolean);
  const close = outlines.filter(({ path }) => distanceToPath(at, path) < reach * 0.7);
  const found = close.find(({ shape }) => shape.kind !== "area") ?? close[0] ?? outlines.find((own) => isSolid(own) && encloses(own.path, at));
  return found && { shape: found.shape, corner: null };
}

export function choose(site, { shape, corner, added, row }) {
  site.look(shape ? { selected: shape.id, corner: added ? null : corner } : { row });
}

/** Returns a function that moves a thing as a point of the screen has moved from `start`. */
export function mover(board, thing, start, gesture) {
  const { site } = board;
  const { shape, corner, added, row, side } = thing;
  const space = side === "pixel" ? board.pixels : board.space(shape?.camera);
  const from = thing.at ?? start;
  return (now) => {
    const at = plus(from, minus(now, start));
    const [before, after] = [space.unproject(from), space.unproject(at)];
    if (!before || !after || (side === "pixel" && !board.covers(at))) return;
    if (added) site.view.corner = corner;
    site.change((draft) => {
      if (!shape) return (site.rows(draft)[row][side] = rounded(after, side === "pixel" ? 1 : 3));
      const own = draft.shapes.find(({ id }) => id === shape.id);
      const [spot, move] = [after, minus(after, before)].map((point) => rounded(point, digitsOf(shape)));
      if (own && corner === null) own.points = shape.points.map((point) => rounded(plus(point, move), 6));
      else if (own) own.points = shape.points.toSpliced(corner, added ? 0 : 1, spot);
    }, gesture);
  };
}

/** What the arrow keys move on a board, if anything. */
export function chosenOn(board) {
  const { selected: shape, view } = board.site;
  if (view.tab !== "shapes" || view.tool !== "select" || !shape) return null;
  const { project } = board.space(shape.camera);
  const at = view.corner === null ? shape.points.map((point) => project(point)).find(Boolean) : project(shape.points[view.corner] ?? shape.points[0]);
  return at && { shape, corner: view.corner, at };
}

/** A click on nothing that can be dragged. */
export function click(board, at) {
  const { site, site: { view } } = board;
  if (!isAiming(site)) return site.look({ selected: null, corner: null });
  if (!board.covers(at)) return;
  if (view.tab === "shapes") return extendSketch(board, at);
  if (view.tab === "cameras" || view.planTool === "pairs") return hasPixels(board) ? addPixel(board, at) : addPlace(board, at);
  if (board.id !== "plan") return site.complain("Click on the plan.");
  const pixel = rounded(board.pixels.unproject(at), 1);
  site.change(({ plan }) => {
    if (view.planTool === "origin") plan.zero = pixel;
    else Object.assign(plan, { ends: plan.ends.length === 1 ? [...plan.ends, pixel] : [pixel], metres: null });
  });
  if (view.planTool === "length" && site.draft.now.plan.ends.length === 2) site.focus = () => byId("metres");
}

/** A pair always begins with its pixel, and only one is open, so a stray click cannot shift the rest. */
function addPixel(board, at) {
  const { site } = board;
  const open = site.rows().findIndex(({ place }) => !place);
  const row = open < 0 ? site.rows().length : open;
  site.change((draft) => (site.rows(draft)[row] = { pixel: rounded(board.pixels.unproject(at), 1), place: null }));
  site.look({ row });
  if (site.view.tab === "cameras" && !board.byKeys && !board.byTouch) site.focus = () => byId("points").tBodies[0].rows[row].querySelector("[name=x]");
}

function addPlace(board, at) {
  const { site } = board;
  const [open, place] = [site.rows().findIndex(({ place }) => !place), board.space().unproject(at)];
  const row = open < 0 ? nearest(pairsOn(board).filter(({ row }) => row === site.view.row), at, 40)?.row : open;
  if (!board.map) return site.complain(`${board.camera} is not calibrated, so a spot in it has no known place.`);
  if (!place) return site.complain(NOT_FLOOR);
  if (row === undefined) return site.complain(`Click the spot ${site.view.tab === "plan" ? "on the plan" : `in ${site.view.camera}`} first.`);
  site.change((draft) => (site.rows(draft)[row].place = rounded(place, 3)));
  site.look({ row });
}

function extendSketch(board, at) {
  const { site } = board;
  const kind = site.view.tool;
  if (kind === "ignore" && !site.view.sketch && board.camera === null) return site.complain("Begin an ignored region in its camera's picture.");
  const sketch = site.view.sketch ?? { kind, camera: kind === "ignore" ? board.camera : null, points: [] };
  const space = board.space(sketch.camera);
  const [point, ends] = [space.unproject(at), [sketch.points[0], sketch.points.at(-1)]];
  if (!point) return site.complain(board.map ? NOT_FLOOR : `Calibrate ${board.camera} before drawing on its floor.`);
  if (ends.some((end) => end && distance(space.project(end) ?? [-99, -99], at) < (board.byTouch ? 16 : 7))) return finishSketch(site);
  site.look({ sketch: { ...sketch, points: [...sketch.points, rounded(point, digitsOf(sketch))] } });
  if (kind === "line") finishSketch(site);
}

export function finishSketch(site) {
  const { sketch } = site.view;
  if (!sketch || sketch.points.length < least(sketch)) return;
  const { kind, camera, points } = sketch;
  let number = 1;
  while (site.shapes.some(({ name }) => name === `${kind} ${number}`)) number++;
  const [id, name] = [crypto.randomUUID(), ["line", "zone"].includes(kind) ? `${kind} ${number}` : ""];
  site.change((draft) => {
    draft.shapes = draft.shapes.filter((shape) => kind !== "area" || shape.kind !== kind);
    draft.shapes.push({ kind, points, name, camera, key: null, id });
  });
  site.look({ sketch: null, tool: "select", selected: id, corner: null });
  if (name && !site.hovered?.byTouch) site.focus = () => byId("shapes").querySelector(".chosen input");
}

export function changeShape(site, id, edit, gesture) {
  site.change((draft) => edit(draft.shapes.find((shape) => shape.id === id), draft.shapes), gesture);
}

export function removeShape(site, id) {
  changeShape(site, id, (shape, shapes) => shapes.splice(shapes.indexOf(shape), 1));
}

/** Takes away the last corner of a sketch, or the chosen corner, shape or pair. */
export function remove(site) {
  const { selected: shape, view: { tab, sketch, corner, row } } = site;
  if (sketch) return site.look({ sketch: sketch.points.length > 1 ? { ...sketch, points: sketch.points.slice(0, -1) } : null });
  if (tab !== "shapes") site.change((draft) => row !== null && site.rows(draft)?.splice(row, 1));
  else if (shape && corner !== null && shape.points.length > least(shape)) changeShape(site, shape.id, ({ points }) => points.splice(corner, 1));
  else if (shape) removeShape(site, shape.id);
  site.look({ corner: null, row: null });
}
