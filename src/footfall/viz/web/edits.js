// Corrections, applied to the crowd as analysis/corrections.py applies them to the tracks.

import { ROUNDING, lastUpTo } from "footfall/basics.js";

export class Edits {
  /** As they are saved: each has an `action`, an `id`, and maybe an `other` and a `frame`. */
  list = [];
  undone = [];

  constructor({ data, crowd }) {
    Object.assign(this, { data, crowd, original: crowd.people });
  }

  /** An identity that nobody has had. */
  get freeId() {
    return this.list.reduce((most, { other }) => Math.max(most, other ?? 0), this.original.at(-1).id) + 1;
  }

  add(correction) {
    this.replace([...this.list, correction]);
  }

  undo() {
    if (this.list.length) this.replace(this.list.slice(0, -1), [...this.undone, this.list.at(-1)]);
  }

  redo() {
    if (this.undone.length) this.replace([...this.list, this.undone.at(-1)], this.undone.slice(0, -1));
  }

  /** Starts again from the original tracks. If a correction does not fit, it throws and nothing changes. */
  replace(list, undone = []) {
    const own = new Map(this.original.map(({ id, stretches }) => [id, stretches]));
    for (const correction of list) this.#apply(own, correction);
    const known = new Map(this.original.map((person) => [person.id, person]));
    const people = Array.from(own, ([id, stretches]) => {
      return stretches === known.get(id)?.stretches ? known.get(id) : stretches.length && this.#person(id, stretches, known.get(id));
    });
    this.crowd.people = people.filter(Boolean);
    this.crowd.stretches = this.crowd.people.flatMap(({ stretches }) => stretches);
    Object.assign(this, { list, undone });
  }

  /** Who has a row now, if anyone does. */
  ownerOf(row) {
    return this.crowd.stretches.find(({ first, last }) => first <= row && row <= last)?.person;
  }

  #apply(own, { action, id, other, frame, at }) {
    const { rows, frames, times } = this.data;
    const [mine, theirs] = [own.get(id) ?? [], own.get(other) ?? []];
    if (!mine.length) throw new Error(`there is no person ${id}`);
    const isAt = (row) => Math.hypot(rows.x[row] - at[0], rows.y[row] - at[1]) < 0.03;
    if (at && !mine.some(({ first, last }) => rows.x.subarray(first, last + 1).some((_, i) => isAt(first + i)))) {
      throw new Error(`person ${id} is never at ${at.join(", ")}`);
    }
    if (action === "delete") return own.set(id, []);
    if (!["swap", "join", "split"].includes(action) || !Number.isInteger(other) || other === id) throw new Error("one is incomplete");
    if (theirs.length > 0 === (action === "split")) throw new Error(`there is ${theirs.length ? "already a" : "no"} person ${other}`);
    if (action === "join") {
      const outside = (kept, { start, end }) => [...this.#cut(kept, start)[0], ...this.#cut(kept, end + 3 * ROUNDING)[1]];
      return own.set(id, [...mine, ...mine.reduce(outside, theirs)]).set(other, []);
    }
    if (!Number.isInteger(frame)) throw new Error("one is incomplete");
    const time = times[lastUpTo(frames, frame - 0.5) + 1] ?? Infinity;
    const [[myPast, myFuture], [theirPast, theirFuture]] = [mine, theirs].map((stretches) => this.#cut(stretches, time));
    if (action === "split" && !(myPast.length && myFuture.length)) throw new Error(`person ${id} has nothing on one side of frame ${frame}`);
    if (!myFuture.length && !theirFuture.length) throw new Error(`neither person has a row from frame ${frame} on`);
    return own.set(id, [...myPast, ...theirFuture]).set(other, [...theirPast, ...myFuture]);
  }

  /** The parts of some stretches before a time, and from it on. */
  #cut(stretches, time) {
    const { time: times } = this.data.rows;
    const sides = [[], []];
    for (const { first, last } of stretches) {
      const row = lastUpTo(times, time - 2.5 * ROUNDING, first, last + 1);
      [[first, row], [row + 1, last]].forEach(([from, to], side) => {
        if (from <= to) sides[side].push({ first: from, last: to, start: times[from], end: times[to] });
      });
    }
    return sides;
  }

  #person(id, stretches, original) {
    const { rows: { x, y }, step, palette, floor } = this.data;
    const person = { id, original, colour: palette.at((id - 1) % palette.length), seconds: 0, distance: 0 };
    person.stretches = stretches.map((stretch) => ({ ...stretch, person })).sort((a, b) => a.start - b.start);
    for (const { first, last } of stretches) {
      person.seconds += (last - first + 1) * step;
      for (let row = first; row < last; row++) person.distance += floor.metre * Math.hypot(x[row + 1] - x[row], y[row + 1] - y[row]);
    }
    const speed = person.distance / Math.max(person.seconds - stretches.length * step, step);
    return Object.assign(person, { arrives: person.stretches[0].start, speed });
  }
}
