import { ROUNDING, byId } from "footfall/basics.js";

/** Which people and which time the journeys, the maps and the list of people are of. */
export class Filter {
  /** The two places that they must have gone between, if any. */
  pair = null;
  #listeners = [];
  #asked = false;

  constructor({ data, player, crowd, clock }) {
    Object.assign(this, { data, player, clock, people: crowd.people, form: byId("filter") });
    for (const slider of [byId("since"), byId("until")]) {
      Object.assign(slider, { min: player.start, max: player.end });
      slider.defaultValue = slider.id === "since" ? player.start : player.end;
    }
    this.form.addEventListener("input", ({ target }) => this.#changed(target));
    this.form.addEventListener("reset", () => this.choosePair(null));
    byId("pair").addEventListener("click", () => this.choosePair(null));
    this.#apply();
  }

  listen(listener) {
    this.#listeners.push(listener);
    listener();
  }

  choosePair(pair) {
    this.pair = pair;
    this.#changed();
  }

  /** Whether a span of time lies within the chosen one. */
  holds(start, end = start) {
    return start >= this.since - ROUNDING && end <= this.until + ROUNDING;
  }

  /** The indices of the chosen people's rows in a table of columns that pass `test`. */
  rows(table, test) {
    return table.person.keys().filter((row) => this.chosen[table.person[row]] && test(row)).toArray();
  }

  #changed(target) {
    const [since, until] = [byId("since"), byId("until")];
    if (since.valueAsNumber > until.valueAsNumber) (target === since ? until : since).value = target.value;
    // Nobody both went somewhere and did not.
    for (const box of target?.checked ? this.form.querySelectorAll(`:checked[value="${target.value}"]`) : []) {
      box.checked = box === target;
    }
    if (!this.#asked) requestAnimationFrame(() => this.#apply());
    this.#asked = true;
  }

  #apply() {
    const { player, people, pair, data: { journeys: { stops, trips, places }, covered } } = this;
    this.#asked = false;
    const [since, until] = ["since", "until"].map((id) => byId(id).valueAsNumber);
    // A line is crossed between frames, and a stay ends after its last one.
    this.since = since <= player.start + ROUNDING ? Math.min(covered[0], player.start) : since;
    this.until = until >= player.end - ROUNDING ? Math.max(covered.at(-1), player.end) : until;
    const overlaps = (start, end) => end >= this.since - ROUNDING && start <= this.until + ROUNDING;
    this.chosen = this.everyone ??= people.map(() => true);
    const whoAmong = (table, test) => new Set(this.rows(table, test).map((row) => table.person[row]));
    const tests = Array.from(this.form.querySelectorAll(":checked"), ({ name, value }) => {
      const went = whoAmong(stops, (row) => stops.place[row] === Number(value) && overlaps(stops.start[row], stops.end[row]));
      return (index) => went.has(index) === (name === "via");
    });
    if (pair) {
      const between = (row) => trips.origin[row] === pair[0] && trips.destination[row] === pair[1];
      const went = whoAmong(trips, (row) => between(row) && this.holds(trips.start[row], trips.end[row]));
      tests.push((index) => went.has(index));
      byId("pair").textContent = `${places[pair[0]]} → ${places[pair[1]]} ×`;
    }
    this.chosen = people.map((person, index) => {
      person.excluded = !tests.every((test) => test(index));
      return !person.excluded && person.stretches.some(({ start, end }) => overlaps(start, end));
    });
    /** The seconds of the chosen time that were watched. */
    this.watched = covered.reduce((sum, edge, i) => sum + (i % 2 ? 1 : -1) * Math.min(Math.max(edge, this.since), this.until), 0);

    byId("pair").hidden = !pair;
    for (const [id, time] of Object.entries({ since, until })) {
      byId(id).ariaValueText = byId(`${id}-time`).textContent = this.clock(time);
    }
    const count = this.chosen.filter(Boolean).length;
    byId("chosen").textContent = `${count.toLocaleString("en")} of ${people.length.toLocaleString("en")} people`;
    for (const listener of this.#listeners) listener();
    player.set({});
  }
}
