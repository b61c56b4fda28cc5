import { byId, element } from "footfall/basics.js";
import { Crowd } from "footfall/crowd.js";
import { FloorPanel } from "footfall/floor.js";
import { Player } from "footfall/player.js";
import { number } from "./parts.js";

const KEPT_SECONDS = 30;
const LONGEST_GAP = 1.1;
const REMEMBERED = 10;

/** The floor, on which rows that arrive in batches are played at an even pace. */
export class LiveFloor extends FloorPanel {
  #paths = [];
  #until = -Infinity;
  /** How far behind the page's own clock the rows were, just before each of the last batches. */
  #delays = [];
  now = null;

  static async of(drawing) {
    const { plan } = drawing.floor;
    if (plan) await (plan.image = element("img", { src: plan.src })).decode();
    const canvas = byId("floor");
    canvas.parentElement.style.setProperty("--floor", drawing.shape);
    [canvas.parentElement.hidden, byId("no-floor").hidden] = [false, true];
    const player = Object.assign(new Player([0], []), { layers: { trails: true, arrows: true } });
    return new LiveFloor(canvas, { data: drawing, player, crowd: crowdOf([]) });
  }

  constructor(canvas, report) {
    super(canvas, report);
    setInterval(() => this.#advance(), 40);
  }

  tally({ name, inward }) {
    const own = this.now?.[inward ? "lines" : "zones"][name];
    if (!own?.watched) return `${name} · no data`;
    return inward ? `${name} · ${number(own.in_today)} in · ${number(own.out_today)} out` : `${name} · ${own.inside}`;
  }

  /** Takes a `positions` message. */
  add({ until, people }) {
    const leap = !(Math.abs(until - this.#until) < KEPT_SECONDS);
    if (leap || this.now.people === null) [this.#paths, this.#delays, this.player.time] = [[], [], 0];
    if (until !== this.#until) {
      const delay = performance.now() / 1000 - (this.#delays.length ? this.#until : until);
      this.#delays = [...this.#delays.slice(1 - REMEMBERED), delay];
    }
    this.#until = until;
    for (const { id, colour, path } of people) {
      const last = this.#paths.findLast((own) => own.id === id);
      const gap = path[0][0] - last?.rows.at(-1)[0];
      if (gap > 0 && gap < LONGEST_GAP) last.rows.push(...path);
      else if (!(gap <= 0)) this.#paths.push({ id, colour, rows: path });
    }
    for (const own of this.#paths) own.rows = own.rows.filter(([time]) => time > until - KEPT_SECONDS);
    this.#paths = this.#paths.filter(({ rows }) => rows.length);
    this.crowd = crowdOf(this.#paths);
    this.player.set({ selected: this.crowd.people.find(({ id }) => id === this.player.selected?.id) ?? null });
  }

  #advance() {
    if (!this.#paths.length || document.hidden) return;
    // A little before the last row, or people would blink while the next batch is late.
    const due = Math.min(performance.now() / 1000 - Math.max(...this.#delays), this.#until) - 0.25;
    if (due > this.player.time) this.player.set({ time: due, times: [due] });
  }
}

function crowdOf(paths) {
  const colours = new Map(paths.map(({ id, colour }) => [id, colour]));
  const people = { id: [...colours.keys()], colour: [...colours.values()] };
  const [rows, stretches] = [{ time: [], x: [], y: [], vx: [], vy: [] }, { first: [], person: [] }];
  for (const { id, rows: own } of paths) {
    stretches.first.push(rows.time.length);
    stretches.person.push(people.id.indexOf(id));
    own.forEach(([time, x, y], row) => {
      const [from, to] = [own[Math.max(row - 2, 0)], own[Math.min(row + 2, own.length - 1)]];
      const [vx, vy] = [1, 2].map((axis) => (to[axis] - from[axis]) / (to[0] - from[0] || 1));
      for (const [name, value] of Object.entries({ time, x, y, vx, vy })) rows[name].push(value);
    });
  }
  return new Crowd({ rows, stretches, people });
}
