import { clamp } from "footfall/basics.js";

/** Draws on a canvas in CSS pixels, in the page's colours, and asks for a redraw when those change. */
export class Pen {
  width = 0;
  height = 0;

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
  }

  clear() {
    this.context.reset();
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

  text(text, [x, y], { colour, size = 11, weight = 600, align = "center", alpha = 1 }) {
    const font = `${weight} ${size}px ${this.font}`;
    Object.assign(this.context, { font, textAlign: align, textBaseline: "middle" });
    Object.assign(this.context, { fillStyle: colour, globalAlpha: alpha });
    this.context.fillText(text, x, y + 0.5);
  }

  /** Text on a rounded patch, kept within the canvas. */
  tag(text, [x, y], { fill, colour, alpha = 1, size = 11 }) {
    this.context.font = `600 ${size}px ${this.font}`;
    const [width, height] = [this.context.measureText(text).width + size * 0.8, size + 5];
    x = clamp(x, width / 2, this.width - width / 2);
    y = clamp(y, height / 2, this.height - height / 2);
    this.box(x - width / 2, y - height / 2, width, height, { fill, alpha }, 4);
    this.text(text, [x, y], { colour, size, alpha });
  }

  #paint({ fill, stroke, width = 1, alpha = 1, dash = [] }) {
    this.context.globalAlpha = alpha;
    if (fill) {
      this.context.fillStyle = fill;
      this.context.fill("evenodd");
    }
    if (stroke) {
      Object.assign(this.context, { strokeStyle: stroke, lineWidth: width });
      this.context.setLineDash(dash);
      this.context.stroke();
    }
  }
}
