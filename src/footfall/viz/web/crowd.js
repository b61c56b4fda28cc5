import { ROUNDING, lastUpTo } from "footfall/basics.js";

/** Everyone's rows, in stretches: each is one person's, unbroken, in order of time. */
export class Crowd {
  constructor({ rows, stretches, people }) {
    this.rows = rows;
    this.people = people.id.map((id, index) => ({
      ...Object.fromEntries(Object.keys(people).map((key) => [key, people[key][index]])),
      stretches: [],
    }));
    this.stretches = Array.from(stretches.first, (first, index) => {
      const last = (stretches.first[index + 1] ?? rows.time.length) - 1;
      const person = this.people[stretches.person[index]];
      const stretch = { person, first, last, start: rows.time[first], end: rows.time[last] };
      person.stretches.push(stretch);
      return stretch;
    });
  }

  /** Who is there at `frameTime`, each moved on to `time`, which is before the next frame. */
  at(frameTime, time = frameTime) {
    const present = [];
    for (const { person, first, last, start, end } of this.stretches) {
      if (start > frameTime + ROUNDING || end < frameTime - ROUNDING) continue;
      const row = Math.max(lastUpTo(this.rows.time, time, first, last + 1), first);
      const next = Math.min(row + 1, last);
      const share = (time - this.rows.time[row]) / (this.rows.time[next] - this.rows.time[row] || Infinity);
      const figure = { person, first, row };
      for (const [name, column] of Object.entries(this.rows)) {
        figure[name] = column[row] + (column[next] - column[row]) * share;
      }
      present.push(figure);
    }
    return present;
  }

  /** Up to about `most` positions, evenly taken from the rows `first` to `last`. */
  path(first, last, most) {
    const stride = Math.max(Math.ceil((last - first) / most), 1);
    const points = [[this.rows.x[first], this.rows.y[first]]];
    // Always the same rows, or the line would shimmer as it moves.
    for (let row = first - (first % stride) + stride; row < last; row += stride) {
      points.push([this.rows.x[row], this.rows.y[row]]);
    }
    return [...points, [this.rows.x[last], this.rows.y[last]]];
  }

  trail(figure, seconds) {
    const from = lastUpTo(this.rows.time, figure.time - seconds, figure.first, figure.row) + 1;
    return [...this.path(from, figure.row, 24), [figure.x, figure.y]];
  }
}
