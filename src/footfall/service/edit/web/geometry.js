// Cameras and plans as maps between the scene's metres and a picture. Points are [x, y].

import { clamp } from "footfall/basics.js";

export const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
export const plus = (a, b, times = 1) => [a[0] + times * b[0], a[1] + times * b[1]];
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const between = (a, b, share = 0.5) => plus(a, minus(b, a), share);
export const rounded = (point, digits) => point.map((value) => +value.toFixed(digits));
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];

/** The lowest and the highest corner of the box around some points. */
export function boundsOf(points) {
  return [Math.min, Math.max].map((pick) => points.reduce((a, b) => [pick(a[0], b[0]), pick(a[1], b[1])]));
}

export const cornersOf = ([low, high]) => [low, [high[0], low[1]], high, [low[0], high[1]]];

/** A path with each side cut into `parts`, so that a lens can bend it. */
export function subdivided(path, parts) {
  const side = (start, end) => Array.from({ length: parts }, (_, n) => between(start, end, (n + 1) / parts));
  return path.flatMap((point, i) => (i ? side(path[i - 1], point) : [point]));
}

/** The distance from a point to a path, in which a null is a gap. */
export function distanceToPath(point, path) {
  return path.reduce((least, end, i) => {
    if (!end || !path[i - 1]) return least;
    const [[x, y], [dx, dy]] = [minus(point, end), minus(path[i - 1], end)];
    const along = clamp((x * dx + y * dy) / (dx * dx + dy * dy || 1), 0, 1);
    return Math.min(least, Math.hypot(x - along * dx, y - along * dy));
  }, Infinity);
}

export function encloses(ring, [x, y]) {
  const crosses = ([ax, ay], i) => {
    const [bx, by] = ring.at(i - 1);
    return ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay);
  };
  return ring.filter(crosses).length % 2 === 1;
}

/** An affine map, in the shape that a `Camera` has. Plain numbers are many times as fast as a DOMMatrix. */
export class Affine {
  /** In the order of a canvas's `transform`. */
  constructor(matrix = [1, 0, 0, 1, 0, 0]) {
    this.matrix = matrix;
  }

  /** From the scene's metres to those of a placed plan, if there is one. */
  static frame(plan) {
    const { origin = [0, 0], heading = 0, scale = 1 } = plan ?? {};
    const [cosine, sine] = [Math.cos, Math.sin].map((part) => scale * part((heading * Math.PI) / 180));
    return new Affine([cosine, sine, -sine, cosine, ...origin]);
  }

  /** This, and then each axis times a factor and plus a shift. */
  scaled([x, y], shift = [0, 0]) {
    const [a, b, c, d, e, f] = this.matrix;
    return new Affine([a * x, b * y, c * x, d * y, e * x + shift[0], f * y + shift[1]]);
  }

  project([x, y]) {
    const [a, b, c, d, e, f] = this.matrix;
    return [a * x + c * y + e, b * x + d * y + f];
  }

  unproject([x, y]) {
    const [a, b, c, d, e, f] = this.matrix;
    return [(d * (x - e) - c * (y - f)) / (a * d - b * c), (a * (y - f) - b * (x - e)) / (a * d - b * c)];
  }
}

/** geometry/camera.py's camera, with its lens as a table of radii. */
export class Camera {
  constructor(model) {
    Object.assign(this, model);
    this.columns = [0, 1, 3].map((column) => model.pose.map((row) => row[column]));
    this.step = this.widest / (this.radii.length - 1);
  }

  /** The pixel of a floor point; null where the lens does not reach. */
  project([x, y]) {
    const [u, v, depth] = this.pose.map((row) => row[0] * x + row[1] * y + row[3]);
    const aside = Math.hypot(u, v) || 1e-12;
    const place = Math.atan2(aside, depth) / this.step;
    const row = Math.floor(place);
    if (row >= this.radii.length - 1) return null;
    const radius = this.radii[row] + (place - row) * (this.radii[row + 1] - this.radii[row]);
    const [a, b] = plus(this.#tangential(u / depth, v / depth), [u, v], radius / aside);
    const [[fx, skew, cx], [, fy, cy]] = this.intrinsics;
    return [fx * a + skew * b + cx, fy * b + cy];
  }

  /** The floor point of a pixel; null past the horizon. */
  unproject([u, v]) {
    const [[fx, skew, cx], [, fy, cy]] = this.intrinsics;
    const point = [(u - cx - (skew * (v - cy)) / fy) / fx, (v - cy) / fy];
    let ray = this.#ray(point);
    for (let round = 0; ray && round < 8; round++) {
      ray = this.#ray(minus(point, this.#tangential(ray[0] / ray[2], ray[1] / ray[2])));
    }
    if (!ray) return null;
    const [first, second, third] = this.columns;
    const [x, y, scale] = [cross(second, third), cross(third, first), cross(first, second)].map((row) => dot(row, ray));
    return scale * dot(first, cross(second, third)) > 0 ? [x / scale, y / scale] : null;
  }

  /** The direction on the floor in which it looks. */
  get heading() {
    return this.pose[2].slice(0, 2);
  }

  #ray([x, y]) {
    const radius = Math.hypot(x, y) || 1e-12;
    const row = this.radii.findIndex((own) => own >= radius);
    if (row < 1) return null;
    const angle = (row - (this.radii[row] - radius) / (this.radii[row] - this.radii[row - 1])) * this.step;
    return [(x / radius) * Math.sin(angle), (y / radius) * Math.sin(angle), Math.cos(angle)];
  }

  #tangential(x, y) {
    if (!this.tangential.some(Boolean)) return [0, 0];
    const [p1, p2, s1, s2, s3, s4] = this.tangential;
    const squared = x * x + y * y;
    return [
      2 * p1 * x * y + p2 * (squared + 2 * x * x) + squared * (s1 + squared * s2),
      2 * p2 * x * y + p1 * (squared + 2 * y * y) + squared * (s3 + squared * s4),
    ];
  }
}
