// The tabs that take pairs of points: a camera's calibration, and the floor plan.

import { byId, element } from "footfall/basics.js";
import { newPlan } from "./draft.js";
import { button, keyed, numberIn, say, sentence, show } from "./forms.js";
import { Affine, rounded } from "./geometry.js";
import { ask } from "footfall/server.js";

const LARGEST_PLAN = 32e6;

/** The frame in which a table's places are typed. The plan's own pairs cannot be in its frame. */
const frameOf = (site) => (site.view.tab === "plan" ? new Affine() : site.frame);

function makeRow(site, row) {
  const inputs = [..."uvxy"].map((name) => element("input", { name, inputMode: "decimal", ariaLabel: `${name} of point ${row + 1}` }));
  const drop = button("×", `Remove point ${row + 1}`, () => site.change((draft) => site.rows(draft).splice(row, 1)));
  const made = element("tr", {}, ...[row + 1, ...inputs, "", drop].map((content) => element("td", {}, content)));
  made.addEventListener("focusin", () => site.look({ row }));
  made.addEventListener("input", ({ target }) => {
    const isPixel = inputs.indexOf(target) < 2;
    const pair = inputs.slice(isPixel ? 0 : 2, isPixel ? 2 : 4).map(numberIn);
    site.change((draft) => {
      if (!pair.every(Number.isFinite)) return;
      Object.assign(site.rows(draft)[row], isPixel ? { pixel: pair } : { place: rounded(frameOf(site).unproject(pair), 4) });
    }, `${site.view.tab} ${site.view.camera} ${row} ${isPixel}`);
  });
  return made;
}

/** Returns what is wrong with the typing, if anything is. */
function showRows(site, table, misses, suspects = []) {
  const rows = site.rows() ?? [];
  const keys = rows.map((_, n) => `${site.view.camera} ${rows.length} ${n}`);
  keyed(table.tBodies[0], keys, (_, n) => makeRow(site, n)).forEach((made, n) => {
    const { pixel, place } = rows[n];
    const values = [...pixel, ...(place ? rounded(frameOf(site).project(place), 3) : [])];
    // Half of a place stays as it is typed, until the other half is.
    made.querySelectorAll("input").forEach((input, column) => column < values.length && show(input, values[column]));
    made.cells[5].textContent = (place && misses?.[n]?.toFixed(2)) ?? "";
    made.classList.toggle("chosen", n === site.view.row);
    made.classList.toggle("suspect", suspects.includes(n));
  });
  const wrong = table.parentElement.querySelector('[aria-invalid="true"]');
  return wrong && [`“${wrong.value}” is not a number.`, "bad"];
}

function verdictOn(site, { name, model, doubts }) {
  const [fit, count] = [site.fits.get(name), site.rows().filter(({ place }) => place).length];
  if (count < 4 || !fit) {
    if (!count && model) return [["It is calibrated. Points would replace that."], ...doubts.map((doubt) => [doubt, "warning"])];
    return [[count < 4 ? `Four points are needed, and there are ${count}. Six or more show a mistake.` : "Fitting…"]];
  }
  if (fit.error) return [[sentence(fit.error), "bad"]];
  const summary = `It is ${fit.model.position[2].toFixed(1)} m up, and places people to about ${fit.typical.toFixed(2)} m; at worst ${fit.worst.toFixed(2)} m.`;
  return [...fit.notes.map((note) => [note, fit.usable ? "warning" : "bad"]), ...(fit.suspects.length ? [] : [[summary]])];
}

/** Returns the hint. */
export function showCalibration(site) {
  const { state: { cameras }, view } = site;
  const [camera, clicks, fit] = [cameras.find(({ name }) => name === view.camera), site.clicks(), site.fits.get(view.camera)];
  keyed(byId("camera"), cameras.map(({ name }) => name), (value) => element("option", { value })).forEach((option, n) => {
    option.text = cameras[n].name + (cameras[n].model ? "" : " (not calibrated)");
  });
  byId("camera").value = view.camera;
  const aspects = new Map([[null, "estimate"], [camera.size[0] / camera.size[1], "as shown"], [4 / 3, "4:3"], [16 / 9, "16:9"]]);
  if (!aspects.has(clicks.aspect)) aspects.set(clicks.aspect, `${clicks.aspect.toFixed(2)}:1`);
  keyed(byId("aspect"), [...aspects.keys()].map((value) => String(value ?? "")), (value, n) => new Option([...aspects.values()][n], value));
  byId("aspect").value = clicks.aspect ?? "";
  show(byId("focal"), clicks.focal);
  Object.assign(byId("people"), { checked: clicks.people, disabled: !camera.showsPeople });
  byId("force").checked = clicks.force;
  byId("forcing").hidden = fit?.usable !== false;
  const left = cameras.filter(({ model }) => !model).length;
  Object.assign(byId("survey"), { hidden: !left, textContent: `Calibrate ${left < cameras.length ? "the rest" : "all"} from people, with no points` });

  const typo = showRows(site, byId("points"), fit?.misses?.map(([, metres]) => metres), fit?.suspects);
  const verdict = verdictOn(site, camera);
  say(byId("verdict"), verdict);
  const open = clicks.rows.findIndex(({ place }) => !place);
  const others = cameras.some(({ name }) => name !== view.camera && site.camera(name)) ? " or in another camera" : "";
  if (typo) return typo;
  if (open >= 0) return [`Now click point ${open + 1} on the ${site.placed ? "plan" : "floor"}${others}, or type where it is.`];
  return verdict[0][1] ? [verdict[0][0], "bad"] : [`Click a spot on the floor in ${view.camera}. Spread the spots over the whole area.`];
}

/** Returns the hint. */
export function showPlan(site) {
  const { draft: { now: { plan } }, view: { planTool }, laid, placed } = site;
  const typo = showRows(site, byId("pairs"), laid?.misses);
  byId("remove-plan").disabled = !plan;
  byId("measuring").hidden = plan?.ends.length !== 2;
  show(byId("metres"), plan?.metres);
  const calibrated = site.state.cameras.some(({ model }) => model);
  const misses = laid?.misses?.filter((miss) => miss !== null) ?? [];
  let lines = [[calibrated ? "Two or more pairs lay the site on it." : "A length gives it a scale. The cameras can then be calibrated on it."]];
  if (!plan) lines = [["The scene has no plan."]];
  else if (laid?.error) lines = [[sentence(laid.error), "bad"]];
  else if (placed) {
    const [left, right, bottom, top] = placed.extent;
    lines = [[`It spans ${Math.abs(right - left).toFixed(1)} × ${Math.abs(top - bottom).toFixed(1)} m.`]];
    if (placed.heading || placed.scale !== 1) lines.push([`The site is turned by ${placed.heading.toFixed(1)}°, and a metre of it is ${placed.scale.toFixed(3)} m on the plan.`]);
    if (Math.max(...misses) > 0.5) lines.unshift([`The pairs disagree by up to ${Math.max(...misses).toFixed(1)} m. Check them.`, "warning"]);
    if (misses.length === 2) lines.push(["Two pairs always fit. A third would show a mistake."]);
  }
  say(byId("laid"), lines);

  const open = plan?.rows.findIndex(({ place }) => !place);
  if (!plan) return ["Load a picture of the floor plan."];
  if (typo || lines[0][1]) return typo || [lines[0][0], "bad"];
  if (planTool === "origin") return ["Click the spot on the plan that is to be its origin."];
  if (planTool === "length") return [plan.ends.length === 2 && !plan.metres ? "Type the length, in metres." : "Click both ends of a length that you know, on the plan."];
  return [open < 0 ? "Click a spot on the plan that a camera sees." : `Now click spot ${open + 1} in a picture, or on the floor.`];
}

export function listenToPairs(site, tell) {
  const set = (key, value) => site.change((draft) => Number.isNaN(value) || (site.clicks(draft)[key] = value), `${key} ${site.view.camera}`);
  byId("camera").onchange = ({ target }) => site.look({ camera: target.value, row: null });
  byId("focal").oninput = ({ target }) => set("focal", numberIn(target));
  byId("aspect").onchange = ({ target }) => set("aspect", target.value ? +target.value : null);
  byId("people").onchange = ({ target }) => set("people", target.checked);
  byId("force").onchange = ({ target }) => set("force", target.checked);

  byId("metres").oninput = ({ target }) => site.change(({ plan }) => (plan.metres = numberIn(target) > 0 ? numberIn(target) : null), "metres");
  byId("remove-plan").onclick = () => site.change((draft) => (draft.plan = null));
  byId("choose-plan").onclick = () => byId("plan-file").click();
  byId("plan-file").onchange = async ({ target }) => {
    const [file] = target.files;
    if (file.size > LARGEST_PLAN) return tell(`${file.name} is over ${LARGEST_PLAN / 1e6} MB. Save it smaller.`);
    const picture = await ask("load", { name: file.name, content: new Uint8Array(await file.arrayBuffer()).toBase64() });
    target.value = "";
    if (picture.error) return tell(picture.error);
    site.change((draft) => (draft.plan = newPlan(picture)));
    site.look({ planTool: site.state.cameras.some(({ model }) => model) ? "pairs" : "length", row: null });
  };
}
