// Pointers and keys.

import { clamp } from "footfall/basics.js";
import { between, distance, minus, plus } from "./geometry.js";
import { changeShape, choose, chosenOn, click, finishSketch, isAiming, mover, remove, thingAt } from "./tools.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const TOOLS = { v: "select", l: "line", z: "zone", a: "area", o: "obstacle", i: "ignore" };
const SLOP = 4;

export function listenTo(board) {
  const { site, pen: { canvas } } = board;
  const pointers = new Map();
  const spot = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  let grip = null;

  canvas.addEventListener("pointerdown", (event) => {
    const [at, byTouch] = [spot(event), event.pointerType === "touch"];
    Object.assign(board, { byKeys: false, byTouch, held: true });
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at);
    const thing = pointers.size === 1 && !event.button && thingAt(board, at, byTouch ? 22 : 10);
    if (thing) choose(site, thing);
    grip = { start: at, move: thing && mover(board, thing, at, Symbol()), moved: pointers.size > 1 || event.button > 0 };
    site.hovered = board;
  });
  // A finger scrolls the page, unless it holds something or the picture is zoomed.
  canvas.addEventListener("touchmove", (event) => (grip?.move || board.zoom !== 1 || pointers.size > 1) && event.preventDefault(), { passive: false });
  canvas.addEventListener("pointermove", (event) => {
    const [at, before] = [spot(event), pointers.get(event.pointerId)];
    Object.assign(board, { cursor: at, byKeys: false });
    site.hovered = board;
    site.update();
    if (!before) return canvas.classList.toggle("holding", Boolean(thingAt(board, at, 10)));
    if (!(grip.moved ||= distance(at, grip.start) > SLOP)) return;
    pointers.set(event.pointerId, at);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) board.zoomBy(distance(at, other) / (distance(before, other) || 1), between(at, other));
    if (grip.move) grip.move(at);
    else board.pan(minus(at, before).map((part) => part / pointers.size));
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pointers.has(event.pointerId) && !grip.moved && !grip.move) click(board, grip.start);
  });
  canvas.addEventListener("lostpointercapture", (event) => {
    pointers.delete(event.pointerId);
    board.held = pointers.size > 0;
  });
  canvas.addEventListener("pointerleave", () => ((board.cursor = null), site.update()));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    board.zoomBy(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 4 : 1), -120, 120) / 400), spot(event));
  }, { passive: false });
  canvas.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && keyOnBoard(board, event) !== false) event.preventDefault();
  });
}

/** Returns false for a key that means nothing here. */
function keyOnBoard(board, { key, shiftKey }) {
  const { site } = board;
  const [arrow, thing] = [ARROWS[key], chosenOn(board)];
  if (isAiming(site) && (arrow || key === " ")) {
    const moved = plus(board.cursor ?? board.middle, arrow ?? [0, 0], shiftKey ? 20 : 2);
    Object.assign(board, { byKeys: true, byTouch: false, cursor: moved.map((value, axis) => clamp(value, 0, 2 * board.middle[axis])) });
    site.hovered = board;
    return arrow ? board.pan(minus(board.cursor, moved)) : click(board, board.cursor);
  }
  if (arrow && thing) return mover(board, thing, thing.at, `nudge ${thing.shape.id} ${thing.corner}`)(plus(thing.at, arrow, shiftKey ? 20 : 2));
  if (arrow) return board.pan(arrow.map((part) => -40 * part));
  if (key === "+" || key === "=") return board.zoomBy(Math.SQRT2, board.cursor ?? undefined);
  if (key === "-") return board.zoomBy(Math.SQRT1_2, board.cursor ?? undefined);
  return key === "0" ? board.reset() : false;
}

export function undo(site, steps) {
  if (site.view.sketch && steps < 0) return remove(site);
  site.draft.step(steps);
  site.look({ sketch: null, corner: null });
}

/** The keys that work wherever the focus is. Returns false for any other. */
export function keyOnPage(site, event, save) {
  const [key, { selected: shape, view }] = [event.key.toLowerCase(), site];
  if (event.ctrlKey || event.metaKey) {
    if (key === "s") return void save();
    if (key !== "z" && key !== "y") return false;
    event.target.closest("input")?.blur();
    return undo(site, key === "y" || event.shiftKey ? 1 : -1);
  }
  if (event.target.matches("select, input:not([type])")) {
    return ["enter", "escape"].includes(key) && event.target.matches("input") ? site.hovered?.pen.canvas.focus({ preventScroll: true }) : false;
  }
  if (event.altKey) return false;
  if (key === "escape") return site.look(view.sketch ? { sketch: null } : { tool: "select", selected: null, corner: null, row: null });
  if (key === "enter" && view.sketch) return finishSketch(site);
  if (key === "delete" || key === "backspace") return remove(site);
  if (Object.hasOwn(TOOLS, key)) return site.look({ tab: "shapes", tool: TOOLS[key], sketch: null });
  if (key === "r" && shape?.kind === "line") return changeShape(site, shape.id, ({ points }) => points.reverse());
  if (!shape || ![",", "."].includes(key)) return false;
  const stops = [null, ...shape.points.keys()];
  return site.look({ corner: stops.at((stops.indexOf(view.corner) + (key === "." ? 1 : -1)) % stops.length) });
}
