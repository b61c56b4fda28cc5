import { clamp } from "footfall/basics.js";

/** The places that a label tries, nearest first, in its own widths and heights. */
const MOVES = [0, -0.5, 0.5, -1, 1]
  .flatMap((across) => Array.from({ length: 13 }, (_, i) => [across, i - 6]))
  .sort((a, b) => 3 * (Math.abs(a[0]) - Math.abs(b[0])) + Math.abs(a[1]) - Math.abs(b[1]));

// Paper is white, and canvases are drawn for it before the page's print styles apply.
addEventListener("beforeprint", () => document.documentElement.classList.add("printing"));
addEventListener("afterprint", () => document.documentElement.classList.remove("printing"));

/** Draws on a canvas in CSS pixels, in the page's colours, and asks for a redraw when those change. */
export class Pen {
  width = 0;
  height = 0;
  /** The left, top, right and bottom of what labels keep clear of, since `clear`. */
  taken = [];

  constructor(canvas, redraw) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    const refresh = () => {
      const style = getComputedStyle(canvas);
      const names = ["ink", "soft", "rule", "card", "ground", "accent", "mark", "alarm"];
      this.theme = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
      this.font = style.fontFamily;
      [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
      canvas.width = Math.round(this.width * devicePixelRatio);
      canvas.height = Math.round(this.height * devicePixelRatio);
      redraw();
    };
    new ResizeObserver(refresh).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", refresh);
    matchMedia("print").addEventListener("change", refresh);
    for (const event of ["beforeprint", "afterprint"]) addEventListener(event, refresh);
  }

  clear() {
    this.context.reset();
    this.taken = [];
    this.context.scale(this.canvas.width / this.width, this.canvas.height / this.height);
    this.context.lineJoin = this.context.lineCap = "round";
  }

  /** Each path is a list of [x, y]; a null in it lifts the pen. */
  paths(paths, style) {
    this.context.beginPath();
    for (const path of paths) {
      path.forEach((point, i) => point && this.context[path[i - 1] ? "lineTo" : "moveTo"](...point));
    }
    this.#paint(style);
  }

  circle([x, y], radius, style) {
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.#paint(style);
  }

  box(left, top, width, height, style, corner = 3) {
    this.context.beginPath();
    this.context.roundRect(left, top, width, height, corner);
    this.#paint(style);
  }

  arrow([x, y], [toX, toY], style, head = 5) {
    const angle = Math.atan2(toY - y, toX - x);
    const barb = (turn) => [toX - head * Math.cos(angle + turn), toY - head * Math.sin(angle + turn)];
    this.paths([[[x, y], [toX, toY]], [barb(0.55), [toX, toY], barb(-0.55)]], style);
  }

  text(text, [x, y], { colour, size = 11, weight = 600, align = "center", alpha = 1, halo }) {
    const font = `${weight} ${size}px ${this.font}`;
    Object.assign(this.context, { font, textAlign: align, textBaseline: "middle" });
    Object.assign(this.context, { fillStyle: colour, globalAlpha: alpha });
    if (halo) {
      Object.assign(this.context, { strokeStyle: halo, lineWidth: 3 });
      this.context.setLineDash([]);
      this.context.strokeText(text, x, y + 0.5);
    }
    this.context.fillText(text, x, y + 0.5);
  }

  /** Text on a rounded patch, kept within the canvas. */
  tag(text, at, style) {
    this.#patch(text, at, style, [[0, 0]]);
  }

  /** A tag at the nearest place that no other covers, in up to `tries` places; else nowhere. */
  label(text, at, style, tries = MOVES.length) {
    this.#patch(text, at, style, MOVES.slice(0, tries), this.taken);
  }

  #patch(text, [x, y], { fill, colour, halo, alpha = 1, size = 11 }, moves, taken = []) {
    this.context.font = `600 ${size}px ${this.font}`;
    const widthOf = (words) => this.context.measureText(words).width + size * 0.8;
    // The end of a label has its count.
    for (let kept = text.length >> 1; widthOf(text) > this.width && kept > 1; kept--) {
      text = `${text.slice(0, kept - 1)}…${text.slice(1 - kept)}`;
    }
    const [width, height] = [widthOf(text), size + 5];
    const within = (middle, length, room, steps) => {
      return clamp(clamp(middle - length / 2, 0, room - length) + steps * (length + 1), 0, room - length);
    };
    for (const [across, down] of moves) {
      const [left, top] = [within(x, width, this.width, across), within(y, height, this.height, down)];
      if (taken.some((other) => left < other[2] && left + width > other[0] && top < other[3] && top + height > other[1])) continue;
      this.taken.push([left, top, left + width, top + height]);
      this.box(left, top, width, height, { fill, alpha }, 4);
      return this.text(text, [left + width / 2, top + height / 2], { colour, halo, size, alpha });
    }
  }

  /** A `halo` is a colour around the stroke, so that it shows on any plan or footage. */
  #paint({ fill, stroke, halo, width = 1, alpha = 1, dash = [] }) {
    this.context.globalAlpha = alpha;
    if (fill) {
      this.context.fillStyle = fill;
      this.context.fill("evenodd");
    }
    if (!stroke) return;
    this.context.setLineDash(dash);
    for (const [strokeStyle, lineWidth] of [[halo, width + 2.5], [stroke, width]]) {
      if (strokeStyle) Object.assign(this.context, { strokeStyle, lineWidth }).stroke();
    }
  }
}
