// A picture of the floor that zooms and pans. A point is on the screen, on the board, or in the scene's metres.

import { byId, clamp } from "footfall/basics.js";
import { Pen } from "footfall/pen.js";
import { Affine, between, boundsOf, cornersOf, minus, plus, subdivided } from "./geometry.js";

const MOST_ZOOM = 40;

/** A subclass has `map`, between the scene and the board, and the `bounds` that it shows at first. */
class Board {
  zoom = 1;
  /** From the middle of the bounds to the middle of the screen. */
  shift = [0, 0];
  /** Where the pointer or the keyboard's cross is, on the screen. */
  cursor = null;
  /** The camera's name, if it shows one. */
  camera = null;

  constructor(site, title, parent) {
    this.site = site;
    this.figure = byId("board").content.firstElementChild.cloneNode(true);
    parent.append(this.figure);
    [this.under, this.pen] = [...this.figure.querySelectorAll("canvas")].map(
      (canvas) => new Pen(canvas, () => ((this.drawn = null), site.update())),
    );
    this.figure.querySelector("b").textContent = this.pen.canvas.ariaLabel = title;
    this.figure.querySelector(".lens").addEventListener("click", ({ target: { value } }) => {
      if (value === "large") site.look({ large: site.view.large === this.id ? null : this.id });
      else if (value) this.zoomBy(+value);
    });
  }

  get middle() {
    return [this.pen.width / 2, this.pen.height / 2];
  }

  get scale() {
    const [across, down] = minus(this.bounds[1], this.bounds[0]);
    return this.zoom * Math.min(this.pen.width / across, this.pen.height / down);
  }

  /** From the board to the screen. */
  get screen() {
    const { scale } = this;
    return new Affine().scaled([scale, scale], plus(this.middle, plus(between(...this.bounds), this.shift), -scale));
  }

  zoomBy(factor, around = this.middle) {
    const held = this.screen.unproject(around);
    this.zoom = clamp(this.zoom * factor, this.leastZoom ?? 1, MOST_ZOOM);
    this.pan(minus(around, this.screen.project(held)));
  }

  /** Moves what is shown by so many pixels of the screen. */
  pan(move) {
    const reach = minus(this.bounds[1], this.bounds[0]).map((side) => side * (this.leastZoom ? 2 : (1 - 1 / this.zoom) / 2));
    this.shift = plus(this.shift, move, -1 / this.scale).map((value, axis) => clamp(value, -reach[axis], reach[axis]));
    this.site.update();
  }

  reset() {
    [this.zoom, this.shift] = [1, [0, 0]];
    this.site.update();
  }

  /** Returns maps to and from the screen for points in a camera's pixels, or in metres if it is null. Either may give null. */
  space(camera = null) {
    const { screen, map } = this;
    if (camera !== null && camera === this.camera) return this.pixels;
    const own = camera === null ? new Affine() : this.site.camera(camera);
    const through = (from, to, point) => {
      const floor = from && to && from.unproject(point);
      return (floor && to.project(floor)) ?? null;
    };
    return {
      project: (point) => {
        const found = camera === null ? map?.project(point) : through(own, map, point);
        return found ? screen.project(found) : null;
      },
      unproject: (point) => through(map, own, screen.unproject(point)),
    };
  }

  /** The same for its own picture's pixels. */
  get pixels() {
    return this.screen;
  }

  /** Whether a point of the screen is on the picture. */
  covers(point) {
    return !this.size || this.screen.unproject(point).every((value, axis) => value >= -0.5 && value <= this.size[axis] - 0.5);
  }

  /** A test of whether a point of the screen, which may be null, shows some of the picture. */
  get shows() {
    const { screen, pen: { width, height } } = this;
    const [low, high] = this.size ? this.bounds.map((corner) => screen.project(corner)) : [[0, 0], [width, height]];
    const [left, top, right, bottom] = [Math.max(low[0], 0), Math.max(low[1], 0), Math.min(high[0], width), Math.min(high[1], height)];
    return (at) => at && at[0] > left && at[1] > top && at[0] < right && at[1] < bottom;
  }

  /** A shape's outline on the screen, with nulls where it cannot be shown. */
  outline({ kind, camera, points }, open = kind === "line") {
    const path = open ? points : [...points, points[0]];
    const straight = camera === this.camera;
    const { project } = this.space(camera);
    return subdivided(path, straight ? 1 : clamp(Math.round(120 / path.length), 2, 32)).map((point) => project(point));
  }
}

class PictureBoard extends Board {
  get bounds() {
    return [[-0.5, -0.5], plus(this.size, [-0.5, -0.5])];
  }

  get pixels() {
    const { screen } = this;
    return { project: (point) => screen.project(point), unproject: (point) => screen.unproject(point) };
  }
}

export class CameraBoard extends PictureBoard {
  constructor(site, { name, size }) {
    super(site, name, byId("views"));
    Object.assign(this, { id: `camera ${name}`, camera: name, size });
    this.figure.style.setProperty("--shape", size.join(" / "));
  }

  get map() {
    return this.site.camera(this.camera);
  }

  get picture() {
    return this.site.pictures.get(this.camera);
  }
}

/** From the scene's metres to the pixels of its placed plan. */
export function planMap({ placed, frame, draft }) {
  if (!placed) return null;
  const [[left, right, bottom, top], [width, height]] = [placed.extent, draft.now.plan.size];
  const [x, y] = [width / (right - left), height / (bottom - top)];
  return frame.scaled([x, y], [-left * x - 0.5, -top * y - 0.5]);
}

export class PlanBoard extends PictureBoard {
  id = "plan";

  constructor(site) {
    super(site, "Plan", byId("floors"));
  }

  get size() {
    return this.site.draft.now.plan?.size ?? [1, 1];
  }

  get map() {
    return planMap(this.site);
  }

  get picture() {
    return this.site.planPicture;
  }
}

/** The floor from above, turned so that its plan is upright. */
export class FloorBoard extends Board {
  id = "floor";
  leastZoom = 0.2;
  #framed = null;

  constructor(site) {
    super(site, "Floor", byId("floors"));
  }

  get map() {
    const [left, right, bottom, top] = this.site.placed?.extent ?? [0, 1, 0, 1];
    return this.site.frame.scaled([Math.sign(right - left), Math.sign(bottom - top)]);
  }

  /** They hold still while a shape or a point is moved. */
  get bounds() {
    const { placed, state, view, shapes } = this.site;
    const rows = view.tab === "cameras" && !placed && !this.held ? this.site.rows().filter(({ place }) => place) : [];
    const key = JSON.stringify([placed, state.seen.length, view.tab === "cameras"]);
    const spots = rows.map(({ place }) => this.map.project(place));
    const inside = (spot) => spot.every((value, axis) => value > this.#framed.bounds[0][axis] && value < this.#framed.bounds[1][axis]);
    if (this.#framed?.key === key && spots.every(inside)) return this.#framed.bounds;

    const area = shapes.find(({ kind }) => kind === "area")?.points ?? state.seen.flat();
    const plan = planMap(this.site);
    const sheet = plan && (view.tab === "cameras" || !area.length) ? cornersOf([[0, 0], this.site.draft.now.plan.size]) : [];
    spots.push(...[...area, ...sheet.map((corner) => plan.unproject(corner))].map((point) => this.map.project(point)));
    const [low, high] = boundsOf(spots.length ? spots : [[0, -8], [10, 0]]);
    const margin = Math.max(1.5, 0.1 * Math.max(...minus(high, low)));
    this.#framed = { key, bounds: [plus(low, [1, 1], -margin), plus(high, [1, 1], margin)] };
    return this.#framed.bounds;
  }

  reset() {
    this.#framed = null;
    super.reset();
  }
}
