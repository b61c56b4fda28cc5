// Keeping the page and the scene's file in step.

import { same } from "./draft.js";
import { sentence } from "./forms.js";
import { ask, hangUp } from "footfall/server.js";

const WATCH_SECONDS = 1.5;

export class Saver {
  /** What the server is doing, while the page waits for it. */
  busy = null;
  progress = "";
  closed = false;
  #seen;

  constructor(site, tell) {
    Object.assign(this, { site, tell });
    this.#seen = site.state.revision;
    this.#watch();
  }

  /** Resolves to whether everything was saved. */
  async save() {
    const { site, site: { draft } } = this;
    if (this.busy || this.closed || !draft.dirty) return !draft.dirty;
    const sent = draft.now;
    const calibrations = sent.cameras.filter(({ camera, rows }) => site.isChanged(camera) && rows.length).map(site.calibration);
    const request = { revision: site.state.revision, shapes: sent.shapes, calibrations };
    if (!same(sent.plan, draft.base.plan)) request.plan = site.laying(sent.plan);
    const { error, stale, state, unsaved, done } = await this.#during("Saving", ask("save", request));
    if (error) this.tell(`Nothing was saved. ${sentence(error)}`);
    if (stale) await this.#reload("Nothing was saved: look at them, and save again.");
    if (!state) return false;

    const selected = site.selected;
    [site.state, this.#seen] = [state, state.revision];
    draft.saved(state, sent, Object.keys(unsaved));
    const left = Object.entries(unsaved).map(([name, cause]) => `The points of ${name} stay on this page: ${sentence(cause)}`);
    this.tell(left.join("\n"));
    site.look({ selected: site.shapes.find(({ kind, points }) => kind === selected?.kind && same(points, selected.points))?.id });
    if (done) await this.#end(`Saved, and ${state.name} now uses the calibration. You can close this page.`);
    return !left.length;
  }

  async survey() {
    if (!(await this.save())) return;
    const { error } = await this.#during("Calibrating from people", ask("survey"));
    await this.#reload(null);
    this.tell(error ? sentence(error) : "");
  }

  async close() {
    if (this.site.draft.dirty && !confirm("Close without saving the changes?")) return;
    await this.#end("You can close this page.");
  }

  async #during(busy, answer) {
    this.busy = busy;
    this.site.update();
    await answer;
    this.busy = null;
    this.site.update();
    return answer;
  }

  async #end(message) {
    this.closed = true;
    await hangUp();
    this.tell(message);
    this.site.update();
  }

  /** With `advice`, the user is told that someone else has changed the file. */
  async #reload(advice) {
    const [{ site }, state] = [this, await ask("state")];
    if (state.error) return this.tell(`${state.error}\nNothing can be saved until that is put right.`);
    [site.state, this.#seen] = [state, state.revision];
    site.draft.rebase(state);
    site.update();
    const own = site.draft.dirty ? ", and yours are kept. Where both changed the same thing, yours stands" : "";
    if (advice !== null) this.tell(`${state.name} has changed on disk. Its changes are now here${own}. ${advice}`);
  }

  async #watch() {
    while (!this.closed) {
      const known = this.#seen;
      const { revision, busy, gone } = await ask("watch");
      if (this.closed) break;
      if (gone) return this.tell("footfall edit is no longer running, so nothing can be saved.");
      if (busy !== this.progress) this.site.update();
      this.progress = busy;
      // An answer from before a save would look like a change.
      if (!this.busy && known === this.#seen && revision && revision !== known) {
        this.#seen = revision;
        await this.#reload("");
      }
      await new Promise((resolve) => setTimeout(resolve, 1000 * WATCH_SECONDS));
    }
  }
}
