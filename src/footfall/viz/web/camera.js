import { lastUpTo } from "footfall/basics.js";
import { ON_COLOUR, Panel } from "footfall/panel.js";

/** One camera's picture, or a sketch of the floor as it sees it, with a box round each person. */
export class CameraPanel extends Panel {
  constructor(canvas, report, index) {
    super(canvas, report);
    this.view = this.data.views[index];
    this.tile = this.footage?.tiles[index];
    canvas.parentElement.querySelector("button")?.addEventListener("click", ({ currentTarget: button }) => {
      button.ariaPressed = button.ariaPressed !== "true";
    });
    this.player.listen(() => this.redraw());
  }

  /** From the view's pixels, whose centres are whole, to the canvas. */
  onCanvas(x, y) {
    const scale = this.pen.width / this.view.size[0];
    return [(x + 0.5) * scale, (y + 0.5) * scale];
  }

  /** The feet and the box of a person at a floor point, interpolated in the view's mesh. */
  lookUp(x, y, count) {
    const { origin, cell, columns, rows, weight, pixels } = this.view.mesh;
    const [across, along] = [(x - origin[0]) / cell, (y - origin[1]) / cell];
    if (across < 0 || along < 0 || across >= columns - 1 || along >= rows - 1) return null;
    const found = new Array(count).fill(0);
    let total = 0;
    for (let corner = 0; corner < 4; corner++) {
      const [right, above] = [corner & 1, corner >> 1];
      const node = (Math.floor(along) + above) * columns + Math.floor(across) + right;
      if (!weight[node]) return null;
      const share = weight[node] * Math.abs(1 - right - (across % 1)) * Math.abs(1 - above - (along % 1));
      for (let i = 0; i < count; i++) found[i] += share * pixels[i * weight.length + node];
      total += share;
    }
    return found.map((value) => value / total);
  }

  place(x, y) {
    const feet = this.view.mesh ? this.lookUp(x, y, 2) : [x, y];
    return feet && this.onCanvas(...feet);
  }

  /** A person's left, top, right and bottom in the view's pixels, if it reaches so far. */
  edgesOf({ x, y, width, height }) {
    return this.view.mesh ? this.lookUp(x, y, 6)?.slice(2) : [x - width / 2, y - height, x + width / 2, y];
  }

  /** Left, top, width and height in the footage of all cameras; null if their middle is not in this one's. */
  inFootage(figure) {
    const [left, top, right, bottom] = this.edgesOf(figure) ?? [];
    const inView = [left + right, top + bottom].every((sum, axis) => sum > 0 && sum / 2 < this.view.size[axis]);
    const scale = this.tile[2] / this.view.size[0];
    return inView ? [this.tile[0] + left * scale, this.tile[1] + top * scale, (right - left) * scale, (bottom - top) * scale] : null;
  }

  /** Left, top, width and height on the canvas; null if it is out of the picture. */
  boxOf(figure) {
    const edges = this.edgesOf(figure);
    if (!edges) return null;
    const [[left, top], [right, bottom]] = [this.onCanvas(edges[0], edges[1]), this.onCanvas(edges[2], edges[3])];
    const inView = right > 0 && bottom > 0 && left < this.pen.width && top < this.pen.height;
    return inView ? [left, top, right - left, bottom - top] : null;
  }

  draw() {
    const { pen, player, footage } = this;
    const traced = (paths) => paths.map((path) => path.map((point) => this.onCanvas(...point)));
    const filmed = this.tile && player.layers.footage && footage.shown !== null;
    const halo = filmed && "#0008";
    if (filmed) pen.context.drawImage(footage.picture, ...this.tile, 0, 0, pen.width, pen.height);
    else pen.paths(traced(this.view.grid), { stroke: "#fff", alpha: 0.13 });
    pen.paths(traced(this.view.area), { stroke: "#fff", halo, width: 1.25, alpha: 0.5 });
    pen.paths(traced(this.view.marks), { stroke: "#fff", halo, width: 1.5, alpha: 0.85, dash: [5, 5] });

    // Boxes keep to the picture, which can be a little behind the clock.
    const frameTime = filmed ? footage.shown : player.times[player.moment];
    const figures = this.crowd.at(frameTime, filmed ? frameTime : player.time);
    const boxed = figures.map((figure) => ({ ...figure, box: this.boxOf(figure) })).filter(({ box }) => box);
    boxed.sort((a, b) => a.box[3] - b.box[3]);
    this.crowded = boxed.length * 12 > pen.width / 2;
    // In a crowd, trails would only hide the people.
    this.drawTrails(this.crowded ? boxed.filter(({ person }) => person === player.selected) : boxed, 2.5);
    this.targets = boxed.map((figure) => this.drawPerson(figure, filmed));
    this.drawLabels(boxed);
    for (const box of this.truthAt(frameTime).map((row) => this.boxOf(row))) {
      if (box) pen.box(...box, { stroke: "#fff", halo, dash: [2, 3] });
    }
    const wrong = player.mistake && this.boxOf(player.mistake);
    if (wrong) pen.box(wrong[0] - 4, wrong[1] - 4, wrong[2] + 8, wrong[3] + 8, { stroke: "#ff5d5d", width: 3 }, 6);
    // Long footage has fewer pictures than frames.
    const stale = filmed && !player.playing && footage.pictureAt(player.time) === frameTime;
    const frame = stale && this.data.frames[lastUpTo(player.times, frameTime)];
    if (stale && frame !== this.data.frames[player.moment]) {
      pen.tag(`Picture of frame ${frame}`, [pen.width / 2, pen.height - 14], { fill: "#000", colour: "#fff" });
    }
  }

  /** The followed and the ringed come first, then the nearest, so that they keep their places. */
  drawLabels(figures) {
    const { selected, ringed } = this.player;
    const first = ({ person }) => (person === selected) + ringed.includes(person);
    for (const figure of figures.toReversed().sort((a, b) => first(b) - first(a))) {
      const { person, box: [left, top, width, height] } = figure;
      const spared = height <= (this.crowded ? 48 : 16) || (ringed.length && figures.length > 10);
      if (spared && !first(figure)) continue;
      const style = { fill: person.colour, colour: ON_COLOUR, alpha: this.strength(person), size: 10 };
      this.pen.label(String(person.id), [left + width / 2, top - 8], style, 11);
    }
  }

  drawPerson({ person, box, x: floorX, y: floorY, vx, vy }, filmed) {
    const { pen, player } = this;
    const [left, top, width, height] = box;
    const [x, alpha, followed] = [left + width / 2, this.strength(person), person === player.selected || player.ringed.includes(person)];
    if (!filmed) pen.box(...box, { fill: person.colour, alpha: 0.22 * alpha });
    pen.box(...box, { stroke: person.colour, width: followed ? 3 : 1.5, alpha });
    if (!this.view.mesh && player.layers.arrows && Math.hypot(vx, vy) * pen.width > 16 * this.view.size[0]) {
      const [[from, to]] = this.placed([[[floorX, floorY], [floorX + vx / 2, floorY + vy / 2]]]);
      pen.arrow(from, to, { stroke: person.colour, width: 2, alpha });
    }
    return { person, x, y: top + height / 2, across: Math.max(width / 2, 8), up: height / 2 + 12 };
  }
}
