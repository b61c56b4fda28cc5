import { byId } from "footfall/basics.js";
import { CameraBoard, FloorBoard, PlanBoard } from "./board.js";
import { same } from "./draft.js";
import { sentence } from "./forms.js";
import { drawGround } from "./ground.js";
import { keyOnPage, listenTo, undo } from "./input.js";
import { drawMarks } from "./marks.js";
import { listenToPairs, showCalibration, showPlan } from "./pairs.js";
import { Saver } from "./saving.js";
import { ask } from "footfall/server.js";
import { showShapes } from "./shapes.js";
import { Site } from "./site.js";
import { finishSketch, isAiming } from "./tools.js";

const CHOICES = { tabs: "tab", tools: "tool", "plan-tools": "planTool" };

function tell(text) {
  byId("notice").hidden = !text;
  byId("notice").firstChild.textContent = text;
}

function showBoard(board, site) {
  const { view, draft } = site;
  const large = board.id === (view.large ?? { cameras: `camera ${view.camera}` }[view.tab]);
  board.figure.hidden = board.id === "plan" && !(view.tab === "plan" && draft.now.plan);
  board.figure.classList.toggle("large", large);
  board.figure.querySelector("[value=large]").ariaPressed = large;
  board.pen.canvas.classList.toggle("aiming", isAiming(site));
  if (board.figure.hidden || !board.pen.width || !board.under.width) return;
  const place = board.cursor && board.covers(board.cursor) && board.space().unproject(board.cursor);
  const coordinates = place ? `${site.frame.project(place).map((value) => value.toFixed(2)).join(", ")} m` : "";
  board.figure.querySelector("figcaption span").textContent = board.camera !== null && !board.map ? "not calibrated" : coordinates;
  drawGround(board);
  drawMarks(board);
}

function showControls(site, saver) {
  const { view, draft } = site;
  for (const part of document.querySelectorAll("[data-tab]")) part.hidden = part.dataset.tab !== view.tab;
  for (const [id, key] of Object.entries(CHOICES)) {
    for (const button of byId(id).children) button.ariaPressed = button.value === view[key];
  }
  const own = { shapes: showShapes, cameras: showCalibration, plan: showPlan }[view.tab](site);
  const waiting = [saver.busy, saver.progress].filter(Boolean).join(". ");
  const [textContent, className = ""] = waiting ? [`${waiting}…`] : site.complaint ? [site.complaint, "bad"] : own;
  if (byId("hint").textContent !== textContent) Object.assign(byId("hint"), { textContent, className });
  byId("undo").disabled = !draft.canStep(-1) && !view.sketch;
  byId("redo").disabled = !draft.canStep(1);
  Object.assign(byId("save"), { disabled: !draft.dirty, textContent: draft.dirty ? "Save" : "Saved" });
  byId("finish").hidden = !(view.sketch?.points.length > 2);
  byId("showing").hidden = !site.paths;
  byId("show-paths").checked = view.paths;
  for (const part of document.querySelectorAll(".bar:not(.strip), #desk")) part.inert = Boolean(saver.busy || saver.closed);
  document.title = `${draft.dirty ? "• " : ""}${site.state.name} · footfall`;
  const wanted = site.focus?.();
  wanted?.focus({ preventScroll: true });
  wanted?.select();
  site.focus = null;
}

function start(state) {
  const site = new Site(state);
  const saver = new Saver(site, tell);
  const boards = [new PlanBoard(site), new FloorBoard(site), ...state.cameras.map((camera) => new CameraBoard(site, camera))];
  const cameras = ({ cameras }) => cameras.map(({ name, size }) => [name, size]);
  boards.forEach(listenTo);
  listenToPairs(site, tell);
  site.listen(() => {
    if (!same(cameras(site.state), cameras(state))) return location.reload();
    showControls(site, saver);
    boards.forEach((board) => showBoard(board, site));
  });

  byId("name").textContent = state.name;
  byId("views").classList.toggle("many", state.cameras.length > 3);
  for (const [id, key] of Object.entries(CHOICES)) {
    byId(id).onclick = ({ target: { value } }) => value && site.look({ [key]: value, sketch: null, row: null });
  }
  byId("undo").onclick = () => undo(site, -1);
  byId("redo").onclick = () => undo(site, 1);
  byId("save").onclick = () => saver.save();
  byId("close").onclick = () => saver.close();
  byId("survey").onclick = () => saver.survey();
  byId("finish").onclick = () => finishSketch(site);
  Object.assign(byId("moment"), { value: site.view.moment, oninput: ({ target }) => site.look({ moment: +target.value }) });
  byId("show-paths").onchange = ({ target }) => site.look({ paths: target.checked });
  addEventListener("keydown", (event) => {
    if (!saver.busy && !saver.closed && keyOnPage(site, event, () => saver.save()) !== false) event.preventDefault();
  });
  addEventListener("pagehide", () => site.keep());
  document.addEventListener("visibilitychange", () => site.keep());
  tell(state.notes.join("\n"));
  site.update();
  window.footfall = { site, boards };
}

byId("notice").lastChild.onclick = () => tell("");
const state = await ask("state");
if (state.error) tell(sentence(state.error));
else start(state);
