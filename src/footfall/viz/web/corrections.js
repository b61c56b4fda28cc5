// The buttons that swap, join, split and delete tracks, and the keeping of what they did.

import { byId, download, element, lastUpTo } from "footfall/basics.js";
import { Edits } from "footfall/edits.js";

const [NEAR_SECONDS, MOST_CHOICES] = [10, 30];

function inWords({ action, id, other, frame }) {
  return {
    swap: `Swapped ${id} and ${other} from frame ${frame}`,
    join: `Joined ${other} to ${id}`,
    split: `Split ${id} at frame ${frame}, where ${other} now begins`,
    delete: `Deleted ${id}`,
  }[action];
}

export class Corrections {
  /** The numbers of the moments that have been looked at. */
  checked = new Set();
  #listeners = [];
  #offeredFor = null;

  constructor(report) {
    const { data, player } = Object.assign(this, report);
    this.edits = new Edits(report);
    // Other tracks have another key, though their page may have the same address.
    const sum = (total, value) => (Math.imul(total, 31) + Math.round(value * 1000)) | 0;
    this.key = `footfall corrections ${[data.rows.time, data.rows.x, data.stretches.first, data.people.id].map((all) => all.reduce(sum, 0))}`;
    for (const action of ["swap", "join", "split", "delete"]) byId(action).addEventListener("click", () => this.#make(action));
    for (const way of ["undo", "redo"]) byId(way).addEventListener("click", () => this.#change(() => this.edits[way]()));
    byId("save").addEventListener("click", () => download("corrections.json", this.#text(), "application/json"));
    byId("open").addEventListener("click", () => byId("opened").click());
    byId("opened").addEventListener("change", async ({ target }) => {
      const text = await target.files[0].text();
      target.value = "";
      const { list } = this.edits;
      if (list.length && !confirm(`Replace the ${list.length} corrections in this page?`)) return;
      this.#change(() => this.#load(text), "That file is not corrections of these tracks");
    });
    byId("other").addEventListener("change", ({ target }) => player.set({ other: this.#byId(Number(target.value)) }));
    byId("other").addEventListener("focus", () => this.#offer());
    player.listen(() => this.#showTools());
    this.#change(() => this.#load(this.#stored((store) => store.getItem(this.key)) ?? this.#text()));
  }

  listen(listener) {
    this.#listeners.push(listener);
    listener();
  }

  check(number, checked = true) {
    this.#change(() => this.checked[checked ? "add" : "delete"](number));
  }

  #byId(id) {
    return this.crowd.people.find((person) => person.id === id) ?? null;
  }

  #text(more = {}) {
    const lines = this.edits.list.map((correction) => `\n  ${JSON.stringify(correction)}`);
    return `${JSON.stringify({ version: 1, ...more }).slice(0, -1)},"corrections":[${lines}\n]}\n`;
  }

  #load(text) {
    const { version, corrections, checked } = JSON.parse(text);
    if (version > 1 || !Array.isArray(corrections)) throw new Error("it has no list of them that this page can read");
    this.edits.replace(corrections);
    if (checked) this.checked = new Set(checked);
  }

  /** A browser may refuse its storage, and the page then works without. */
  #stored(use) {
    try {
      return use(localStorage);
    } catch {
      byId("unkept").hidden = false;
      return null;
    }
  }

  #make(action) {
    const { data: { rows, frames, floor }, player: { selected, other, moment, doubt } } = this;
    const correction = { action, id: selected.id };
    if (action !== "delete") correction.other = action === "split" ? this.edits.freeId : other.id;
    if (action === "swap" || action === "split") correction.frame = frames[moment];
    const { first } = selected.stretches[0];
    if (!floor.inPixels) correction.at = [rows.x[first], rows.y[first]];
    this.#change(() => {
      this.edits.add(correction);
      if (doubt) this.checked.add(doubt.number);
    });
  }

  #change(change, failure = "That cannot be done") {
    const { player, edits } = this;
    try {
      change();
    } catch (error) {
      byId("last-edit").textContent = `${failure}: ${error.message}.`;
      return;
    }
    this.#stored((store) => store.setItem(this.key, this.#text({ checked: [...this.checked] })));
    player.set({ selected: this.#byId(player.selected?.id), other: this.#byId(player.other?.id) });
    this.#offeredFor = null;
    byId("last-edit").textContent = edits.list.length ? inWords(edits.list.at(-1)) : "";
    byId("edits").replaceChildren(...edits.list.map((correction) => element("li", {}, inWords(correction))));
    byId("undo").disabled = byId("save").disabled = byId("uncounted").hidden = !edits.list.length;
    byId("redo").disabled = !edits.undone.length;
    for (const listener of this.#listeners) listener();
  }

  /** Lists whom the followed person may be mixed up with: those in the moment, then the nearest. */
  #offer() {
    const { player, data: { rows } } = this;
    const { selected, other, time } = player;
    const nearest = ({ stretches }) => {
      const gap = ({ start, end }) => Math.max(start - time, time - end, 0);
      const stretch = stretches.reduce((a, b) => (gap(b) < gap(a) ? b : a));
      const row = Math.max(lastUpTo(rows.time, time, stretch.first, stretch.last + 1), stretch.first);
      return { gap: gap(stretch), x: rows.x[row], y: rows.y[row] };
    };
    const here = selected?.stretches.length && nearest(selected);
    const around = this.crowd.people.filter(({ stretches }) => here && stretches.length).map((person) => ({ person, ...nearest(person) }));
    const distance = ({ x, y }) => Math.hypot(x - here.x, y - here.y);
    const near = around.filter(({ gap }) => gap < NEAR_SECONDS).sort((a, b) => distance(a) - distance(b));
    const people = new Set([other, ...player.ringed, ...near.slice(0, MOST_CHOICES).map(({ person }) => person)]);
    const choices = [...people].filter((person) => person && person !== selected);
    byId("other").replaceChildren(...choices.map(({ id }) => new Option(`person ${id}`, id)));
    player.set({ other: choices[0] ?? null });
    this.#offeredFor = [selected, player.other];
  }

  #showTools() {
    const { player } = this;
    const { selected } = player;
    if (this.#offeredFor && selected !== this.#offeredFor[0]) player.other = null;
    if (selected !== this.#offeredFor?.[0] || player.other !== this.#offeredFor[1]) this.#offer();
    const [time, stretches] = [player.times[player.moment], selected?.stretches ?? []];
    byId("corrected").textContent = selected ? `Person ${selected.id}:` : "To correct a track, click its person";
    byId("actions").hidden = !stretches.length;
    byId("swap").disabled = byId("join").disabled = byId("other").disabled = !player.other;
    byId("split").disabled = !(stretches[0]?.start < time && time <= stretches.at(-1).end);
  }
}
