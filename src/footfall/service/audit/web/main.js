// Takes a person through the clips, and their counts from the keyboard.

import { byId, clamp, duration, element, timeFormat } from "footfall/basics.js";
import { ask, hangUp } from "footfall/server.js";
import { showResults } from "./results.js";
import { flush, send } from "./saving.js";
import { Screen } from "./screen.js";

const LABELS = { in: "In", out: "Out", visits: "Entered" };
const QUESTIONS = {
  line: "While the line is yellow, how many cross it? The arrow points in.",
  zone: "While the outline is yellow, how many enter it? Leave out those who are in it already.",
};

const main = document.querySelector("main");
const screen = new Screen(fail);
let state, [place, clip, saving] = [0, 0, false];
/** The clip in hand and the next, so that nobody waits for it. */
let films = new Map();

const here = () => state.places[place];
const fields = () => [...byId("tallies").querySelectorAll("input")];
const typed = () => fields().map((field) => Number(field.value));

function notify(text) {
  Object.assign(byId("notice"), { hidden: !text, textContent: text });
}

function fail(cause) {
  notify(cause ? `${cause[0].toUpperCase()}${cause.slice(1)}.` : "");
}

/** Says why if what was typed could not be saved. */
function saved({ error, gone }) {
  fail(error && `Not saved: ${error}${gone ? ". Start it again to carry on from the last key that was" : ""}`);
  return !error;
}

function film(number) {
  const key = `${place} ${number}`;
  return [key, films.get(key) ?? ask("clip", { place, clip: number })];
}

async function goTo(number) {
  const { answers, drafts, ways, total, result } = here();
  clip = number;
  history.replaceState(null, "", `#${place}-${clip}`);
  showResults(state.places, here());
  main.classList.toggle("done", clip === total);
  byId("revise").hidden = clip < total;
  byId("back").disabled = !clip;
  byId("caution").hidden = true;
  byId("when").textContent = "";
  screen.wait("Preparing the clip…");
  if (clip === total) return;

  byId("clip").textContent = `Clip ${clip + 1}`;
  byId("question").textContent = QUESTIONS[result.kind];
  byId("tallies").replaceChildren(...ways.map((way, n) => tally(way, (drafts[clip] ?? answers[clip])?.[n] ?? 0)));
  if (matchMedia("(hover: hover)").matches) fields()[0].focus({ preventScroll: true });
  const [key, coming] = film(clip);
  films = new Map([[key, coming]]);
  const found = await coming;
  if (key !== `${place} ${clip}`) return;
  if (found.error) {
    films.clear();
    return screen.wait(`This clip cannot be shown: ${found.error}.`);
  }
  const clock = timeFormat(state.clock, state.last, state.calendar, state.first);
  byId("when").textContent = `${clock(found.start)}, for ${duration(found.end - found.start)}`;
  screen.show(found);
  screen.watched = clip < answers.length;
  if (clip + 1 < total) films.set(...film(clip + 1));
}

function tally(way, count) {
  const made = byId("tally").content.firstElementChild.cloneNode(true);
  const field = made.querySelector("input");
  made.querySelector("span").textContent = LABELS[way];
  field.value = count;
  field.addEventListener("focus", () => field.select());
  field.addEventListener("input", () => {
    field.value = field.value.normalize("NFKC").replace(/\D/g, "").replace(/^0+(?=\d)/, "");
    draft();
  });
  for (const button of made.querySelectorAll("button")) {
    button.ariaLabel = `${LABELS[way]}: one ${button.value > 0 ? "more" : "fewer"}`;
    button.addEventListener("click", () => add(field, Number(button.value)));
  }
  return made;
}

function add(field, change) {
  if (!field || saving) return;
  field.value = clamp(Number(field.value) + change, 0, 9999);
  if (field === document.activeElement) field.select();
  draft();
}

async function draft() {
  saved(await send("draft", { place, clip, counts: (here().drafts[clip] = typed()) }));
}

async function answer(counts) {
  // A count of nobody needs no key, so a second Enter would give one for a clip that nobody saw.
  if (saving || (counts && !screen.clip)) return;
  if (counts && !screen.watched && byId("caution").hidden) return (byId("caution").hidden = false);
  main.inert = saving = true;
  const found = await send("answer", { place, clip, counts });
  main.inert = saving = false;
  if (!saved(found)) return;
  state = found;
  goTo(clip + 1);
}

function choose(number, wanted) {
  byId("place").selectedIndex = place = number;
  const { answers, drafts } = here();
  goTo(Math.min(wanted ?? Object.keys(drafts)[0] ?? Infinity, answers.length));
}

function onKey(event) {
  const { key, target, shiftKey, repeat } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || main.hidden || saving) return;
  const back = () => clip && goTo(clip - 1);
  const once = (act) => () => repeat || act();
  const actions = clip === here().total ? { b: once(back) } : {
    i: once(() => add(fields()[0], shiftKey ? -1 : 1)),
    o: once(() => add(fields()[1], shiftKey ? -1 : 1)),
    enter: once(() => answer(typed())),
    s: once(() => answer(null)),
    b: once(back),
    " ": once(() => screen.toggle()),
    r: () => screen.replay(),
    arrowleft: () => screen.move(-1),
    arrowright: () => screen.move(1),
    "-": () => screen.faster(-1),
    "+": () => screen.faster(1),
    "=": () => screen.faster(1),
  };
  if (/^\d$/.test(key) && !fields().includes(target)) fields()[0]?.focus();
  const act = actions[key.toLowerCase()];
  if (!act || (["Enter", " "].includes(key) && target.matches("button, select"))) return;
  event.preventDefault();
  act();
}

async function close() {
  if (!saved(await flush())) return;
  await hangUp();
  screen.wait("");
  main.classList.add("done");
  main.inert = saving = true;
  document.querySelector("header .row").hidden = document.querySelector("footer").hidden = byId("revise").hidden = true;
  notify("Closed. Run the same command to carry on.");
}

await flush();
state = await ask("state");
fail(state.error);
if (!state.error) {
  byId("name").textContent = state.name;
  byId("file").textContent = state.file;
  byId("place").append(...state.places.map(({ result }) => element("option", {}, result.name)));
  byId("place").addEventListener("change", ({ target }) => (saving ? (target.selectedIndex = place) : choose(target.selectedIndex)));
  const clicks = { save: () => answer(typed()), skip: () => answer(null), back: () => goTo(clip - 1), revise: () => goTo(clip - 1), close };
  for (const [id, act] of Object.entries(clicks)) byId(id).addEventListener("click", act);
  // A click leaves the focus where it was, or Enter and Space would press that button again.
  document.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
  byId("speed").addEventListener("change", ({ target }) => target.blur());
  document.addEventListener("keydown", onKey);
  main.hidden = document.querySelector("footer").hidden = false;
  const [, ...wanted] = location.hash.match(/^#(\d+)-(\d+)$/)?.map(Number) ?? [];
  const first = (test) => state.places.findIndex(test);
  const begun = [first(({ drafts }) => Object.keys(drafts).length), first(({ result }) => result.more), 0].find((n) => n >= 0);
  choose(...(wanted[0] in state.places ? wanted : [begun]));
}
