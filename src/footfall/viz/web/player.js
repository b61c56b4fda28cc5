import { clamp, lastUpTo } from "footfall/basics.js";

/** What is being shown. Everything else listens, and draws it. */
export class Player {
  playing = false;
  speed = 1;
  selected = null;
  mistake = null;
  /** The least sure moment that is being checked, its people, and the other one in a correction. */
  doubt = null;
  ringed = [];
  other = null;
  pauseAt = Infinity;
  layers = {};
  #listeners = [];
  #asked = false;
  #lastTick = null;

  /** `covered` has the start and the end of each stretch that was watched. */
  constructor(times, covered) {
    this.covered = covered;
    this.times = times;
    this.start = this.time = times[0];
    this.end = times.at(-1);
  }

  get moment() {
    return Math.max(lastUpTo(this.times, this.time), 0);
  }

  listen(listener) {
    this.#listeners.push(listener);
    this.set({});
  }

  set(changes) {
    Object.assign(this, changes);
    if (!this.#asked) requestAnimationFrame((now) => this.#tick(now));
    this.#asked = true;
  }

  /** Goes to the frame at `time`, or the one before it. */
  seek(time) {
    this.set({ time: this.times[Math.max(lastUpTo(this.times, time), 0)], mistake: null, pauseAt: Infinity });
  }

  step(frames) {
    this.seek(this.times[clamp(this.moment + frames, 0, this.times.length - 1)]);
    this.set({ playing: false });
  }

  toggle() {
    this.seek(!this.playing && this.time >= this.end ? this.start : this.time);
    this.set({ playing: !this.playing });
  }

  #tick(now) {
    this.#asked = false;
    if (this.playing) {
      // A tab that was hidden carries on where it was.
      const elapsed = Math.min((now - (this.#lastTick ?? now)) / 1000, 0.5);
      let time = Math.min(this.time + elapsed * this.speed, this.end);
      // Time with no data is skipped, so that nobody seems to stand through it.
      const unwatched = lastUpTo(this.covered, time) % 2 === 1;
      const next = this.times[lastUpTo(this.times, time) + 1];
      if (unwatched && next > time + 1) time = next;
      this.set({ time, playing: time < Math.min(this.end, this.pauseAt) });
    }
    this.#lastTick = this.playing ? now : null;
    for (const listener of this.#listeners) listener();
  }
}
