// The changes that are not yet saved, with their history. They outlast a reload.

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const STEPS = 200;

/** What the scene's file says, in the form in which it is edited. */
function fromState({ shapes, cameras, plan }) {
  const row = ([u, v, x, y]) => ({ pixel: [u, v], place: [x, y] });
  return {
    shapes: shapes.map((shape) => ({ ...shape, id: shape.key })),
    cameras: cameras.map(({ name, clicks: { points, ...rest } }) => ({ camera: name, rows: points.map(row), ...rest, force: false })),
    plan: plan && newPlan(plan),
  };
}

export const newPlan = (picture) => ({ ...picture, rows: [], ends: [], metres: null, zero: null });

/** `theirs`, with what `mine` has changed since `base`. Where both have changed a thing, mine stands. */
function merge(base, mine, theirs) {
  const find = ({ shapes }, id) => shapes.find((shape) => shape.id === id);
  const changed = mine.shapes.filter((shape) => !same(shape, find(base, shape.id)));
  const shapes = theirs.shapes.flatMap((shape) => {
    const [before, own] = [find(base, shape.id), find(mine, shape.id)];
    if (!own) return same(before, shape) ? [] : [shape];
    return [changed.includes(own) ? own : shape];
  });
  shapes.push(...changed.filter(({ id }) => !find(theirs, id)));
  const known = (name) => name === null || theirs.cameras.some(({ camera }) => camera === name);
  const area = shapes.findLast(({ kind }) => kind === "area");
  return {
    shapes: shapes.filter((shape) => known(shape.camera) && (shape.kind !== "area" || shape === area)),
    cameras: theirs.cameras.map((clicks) => {
      const [before, own] = [base, mine].map(({ cameras }) => cameras.find(({ camera }) => camera === clicks.camera));
      return same(before, own) ? clicks : own;
    }),
    plan: same(base.plan, mine.plan) ? theirs.plan : mine.plan,
  };
}

export class Draft {
  /** Changes that name the same gesture, one after another, are undone together. */
  #gesture = null;

  constructor(state) {
    const base = fromState(state);
    const kept = JSON.parse(localStorage.getItem(location.pathname));
    this.restored = kept !== null;
    Object.assign(this, kept ?? { base, history: [base], index: 0 });
    this.rebase(state);
  }

  get now() {
    return this.history[this.index];
  }

  get dirty() {
    return !same(this.now, this.base);
  }

  /** `edit` is handed a copy to alter. */
  change(edit, gesture = null) {
    const next = structuredClone(this.now);
    edit(next);
    if (same(next, this.now)) return;
    const kept = this.index + (gesture === null || gesture !== this.#gesture);
    this.history = [...this.history.slice(0, kept), next].slice(-STEPS);
    [this.index, this.#gesture] = [this.history.length - 1, gesture];
  }

  canStep(steps) {
    return this.index + steps in this.history;
  }

  step(steps) {
    if (this.canStep(steps)) this.index += steps;
    this.#gesture = null;
  }

  /** Takes in a file that someone else has changed. Undoing does not take their changes back. */
  rebase(state) {
    const theirs = fromState(state);
    if (!same(theirs, this.base)) this.history = this.history.map((mine) => merge(this.base, mine, theirs));
    this.base = theirs;
  }

  /** Takes in the file that `sent` was saved to, but for the cameras that are `unsaved`. */
  saved(state, sent, unsaved) {
    this.base = fromState(state);
    const cameras = this.base.cameras.map((clicks, n) => (unsaved.includes(clicks.camera) ? sent.cameras[n] : clicks));
    this.history[this.index] = { ...this.base, cameras };
    this.#gesture = null;
  }

  keep() {
    // Whatever else is here is of an earlier run on this port.
    for (const key of Object.keys(localStorage)) if (/^\/[\w-]{22}\/$/.test(key)) localStorage.removeItem(key);
    const { base, history, index } = this;
    try {
      localStorage.setItem(location.pathname, JSON.stringify({ base, history, index }));
    } catch {
      localStorage.setItem(location.pathname, JSON.stringify({ base, history: [this.now], index: 0 }));
    }
  }
}
