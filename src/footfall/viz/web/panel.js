import { ROUNDING, lastUpTo } from "footfall/basics.js";
import { Pen } from "footfall/pen.js";

const TRAIL_SECONDS = 5;
export const ON_COLOUR = "#0b0e14";

/** A canvas with people on it. A subclass has `draw()`, and `place(x, y)` to find a floor point. */
export class Panel {
  /** Where each person was last drawn. */
  targets = [];

  constructor(canvas, report) {
    Object.assign(this, report);
    this.pen = new Pen(canvas, () => this.redraw(true));
    new IntersectionObserver((entries) => {
      this.visible = entries.at(-1).isIntersecting;
      this.redraw();
    }).observe(canvas);
    canvas.addEventListener("click", (event) => {
      const role = event.shiftKey && this.player.selected ? "other" : "selected";
      if (!this.dragged) this.player.set({ [role]: this.personAt(event) });
    });
    canvas.addEventListener("pointermove", (event) => {
      canvas.classList.toggle("pointing", this.personAt(event) !== null);
    });
  }

  /** Playback draws only what is on screen. Print and screenshots need the rest, too. */
  redraw(evenOffScreen = false) {
    if (!(this.visible || evenOffScreen) || !this.pen.width) return;
    this.pen.clear();
    this.draw();
  }

  personAt({ offsetX, offsetY }) {
    const distance = ({ x, y }) => Math.hypot(x - offsetX, y - offsetY);
    const hits = this.targets.filter(
      ({ x, y, across, up }) => Math.abs(x - offsetX) <= across && Math.abs(y - offsetY) <= up,
    );
    return hits.sort((a, b) => distance(a) - distance(b))[0]?.person ?? null;
  }

  placed(paths) {
    return paths.map((path) => path.map(([x, y]) => this.place(x, y)));
  }

  strength(person) {
    const { selected, ringed } = this.player;
    if (selected === person || ringed.includes(person)) return 1;
    return (person.original ?? person).excluded ? 0.2 : selected ? 0.5 : 1;
  }

  drawTrails(figures, width) {
    const { selected, layers } = this.player;
    if (selected) {
      const whole = selected.stretches.map(({ first, last }) => this.crowd.path(first, last, 1500));
      this.pen.paths(this.placed(whole), { stroke: selected.colour, width: width * 0.7, alpha: 0.7 });
    }
    for (const figure of layers.trails ? figures : []) {
      const [trail] = this.placed([this.crowd.trail(figure, TRAIL_SECONDS)]);
      // Shorter and shorter pieces over each other, so that it fades towards its tail.
      for (const share of [0, 0.35, 0.7]) {
        const style = { stroke: figure.person.colour, width, alpha: 0.36 * this.strength(figure.person) };
        this.pen.paths([trail.slice(Math.floor(share * trail.length))], style);
      }
    }
  }

  /** The truth has no position between its own frames. */
  truthAt(frameTime) {
    if (!this.player.layers.truth) return [];
    const { time, ...columns } = this.data.truth.rows;
    const found = [];
    for (let row = lastUpTo(time, frameTime); time[row] >= frameTime - ROUNDING; row--) {
      found.push(Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column[row]])));
    }
    return found;
  }
}
