// All that the page shows: the draft, what is selected, and what the server has worked out from those.

import { Draft, same } from "./draft.js";
import { Affine, Camera } from "./geometry.js";
import { Question, ask } from "footfall/server.js";

const complete = (rows) => rows.filter(({ place }) => place).map(({ pixel, place }) => [...pixel, ...place]);
const memo = new WeakMap();
const cameraOf = (model) => memo.get(model) ?? memo.set(model, new Camera(model)).get(model);

export class Site {
  /** What the user is looking at, and is in the middle of. */
  view = { tab: "shapes", tool: "select", planTool: "pairs", selected: null, corner: null, sketch: null, row: null, moment: 0, paths: true };
  /** By a shape's id, its fault or its totals. */
  counts = new Map();
  /** By a camera's name, the fit to its points. */
  fits = new Map();
  /** Images by a camera's name, and the plan's. */
  pictures = new Map();
  planPicture = null;
  laid = null;
  paths = null;
  /** What is wrong with the last click. */
  complaint = null;
  #listeners = [];
  #questions = new Map();
  #frame = null;

  constructor(state) {
    this.state = state;
    this.draft = new Draft(state);
    const [camera, given] = state.wanted ?? [(state.cameras.find(({ model }) => !model) ?? state.cameras[0]).name];
    const tab = given || state.cameras.every(({ model }) => !model) ? "cameras" : "shapes";
    Object.assign(this.view, { camera, tab }, JSON.parse(sessionStorage.getItem(location.pathname)));
    if (given && !this.draft.restored) this.draft.change((draft) => Object.assign(this.clicks(draft, camera), given));
    ask("paths").then((paths) => this.#set({ paths: paths?.error ? null : paths }));
  }

  keep() {
    this.draft.keep();
    sessionStorage.setItem(location.pathname, JSON.stringify(this.view));
  }

  listen(listener) {
    this.#listeners.push(listener);
  }

  look(changes) {
    Object.assign(this.view, changes);
    this.#set({ complaint: null });
  }

  change(edit, gesture) {
    this.draft.change(edit, gesture);
    this.#set({ complaint: null });
  }

  complain(complaint) {
    this.#set({ complaint });
  }

  get shapes() {
    return this.draft.now.shapes;
  }

  get selected() {
    return this.shapes.find(({ id }) => id === this.view.selected);
  }

  clicks(draft = this.draft.now, name = this.view.camera) {
    return draft.cameras.find(({ camera }) => camera === name);
  }

  /** The pairs of points that the tab is about, if it has any. */
  rows(draft = this.draft.now) {
    return { cameras: this.clicks(draft), plan: draft.plan }[this.view.tab]?.rows;
  }

  isChanged(name) {
    return !same(this.clicks(this.draft.now, name), this.clicks(this.draft.base, name));
  }

  /** A camera as its new points would have it, or else as it is calibrated. */
  camera(name) {
    const saved = this.state.cameras.find((own) => own.name === name)?.model;
    const model = (this.isChanged(name) && this.fits.get(name)?.model) || saved;
    return model && cameraOf(model);
  }

  /** The plan's table in the scene, if it is placed. */
  get placed() {
    return this.laid?.key === this.draft.now.plan?.key ? this.laid?.placed : null;
  }

  /** From the scene's metres to those that the user sees, which are the plan's. */
  get frame() {
    return Affine.frame(this.placed);
  }

  get settled() {
    return !this.#frame && [...this.#questions.values()].every(({ pending }) => !pending);
  }

  calibration({ rows, ...rest }) {
    return { ...rest, points: complete(rows) };
  }

  laying(plan) {
    if (!plan) return null;
    const { rows, ends, ...rest } = plan;
    return { ...rest, pairs: complete(rows), ends: ends.length === 2 ? ends : null };
  }

  #set(values) {
    Object.assign(this, values);
    this.update();
  }

  /** Asks what has changed, and redraws. */
  update() {
    const { state: { cameras, revision }, draft: { now }, view } = this;
    if (!this.clicks()) view.camera = cameras[0].name;
    this.#ask("count", "", { shapes: now.shapes }, revision, (found, { shapes }) => {
      if (!found.error) this.counts = new Map(shapes.map(({ id }, n) => [id, found[n]]));
    });
    const shapes = now.shapes.filter(({ kind }) => kind === "area");
    for (const clicks of now.cameras) {
      const [name, calibration] = [clicks.camera, this.calibration({ ...clicks, force: false })];
      const wanted = calibration.points.length > 3 && (this.isChanged(name) || (view.tab === "cameras" && name === view.camera));
      this.#ask("fit", name, wanted ? { calibration, shapes } : null, null, (fit) => this.fits.set(name, fit));
      this.#ask("picture", name, { camera: name, share: view.moment }, revision, (address) =>
        this.#load(address, (image) => this.pictures.set(name, image)));
    }
    this.#ask("lay", "", this.laying(now.plan), revision, (laid, plan) => (this.laid = laid && { ...laid, key: plan.key }));
    this.#ask("plan", "", now.plan && { key: now.plan.key }, null, (address) => {
      this.planPicture = null;
      this.#load(address, (image) => (this.planPicture = image));
    });
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.#listeners.forEach((listener) => listener());
    });
  }

  #ask(action, name, request, salt, take) {
    const key = `${action} ${name}`;
    if (!this.#questions.has(key)) {
      this.#questions.set(key, new Question(action, (...answer) => (take(...answer), this.update())));
    }
    this.#questions.get(key).update(request, salt);
  }

  #load(address, take) {
    if (typeof address !== "string") return;
    const image = new Image();
    image.onload = () => (take(image), this.update());
    image.src = address;
  }
}
