// The figures of this moment: the status, today's counts, the cameras and the latest events.
import { byId, element } from "footfall/basics.js";
import { address, badge, duration, figures, number, timeOfDay } from "./parts.js";

const STATUSES = { ok: ["Live", "good"], degraded: ["Live, with a fault", "doubtful"], "no-data": ["No data", "bad"] };
const CORRECTED = ["nudged", "out-of-step"];
const LATEST = 6;
const drawn = new Map();

/** Rebuilds an element only when its `content` has changed, so that text in it can be selected. */
function fill(id, content, build) {
  if (drawn.get(id) === JSON.stringify(content)) return;
  drawn.set(id, JSON.stringify(content));
  byId(id).replaceChildren(...build());
}

export function showStatus(label, level, reasons) {
  fill("status", label, () => [label]);
  byId("status").dataset.level = level;
  const text = reasons.map((reason) => `${reason[0].toUpperCase()}${reason.slice(1)}.`).join(" ");
  fill("notice", text, () => [text]);
  byId("notice").hidden = !text;
}

export function showNow({ lines, zones, people, health }, limits) {
  showStatus(...STATUSES[health.status], health.reasons);
  document.body.classList.toggle("blind", people === null);
  byId("people").textContent = number(people);
  byId("until").textContent = health.until ? `counted to ${health.until.slice(0, 10)} ${timeOfDay(health.until)}` : "";
  fill("today", [lines, zones], () => {
    const rows = [
      ...Object.entries(lines).map(([name, own]) => markRow(name, own, { In: number(own.in_today), Out: number(own.out_today) })),
      ...Object.entries(zones).map(([name, own]) => {
        const most = limits[name]?.max_occupancy ?? null;
        const inside = number(own.inside) + (most === null ? "" : ` of ${most}`);
        const wait = own.inside ? duration(own.longest_wait) : "–";
        return markRow(name, own, { "Inside now": inside, Visits: number(own.visits_today), "Longest now": wait });
      }),
    ];
    return rows.length ? rows : [element("p", { className: "note" }, "The scene has no line or zone. Draw some with footfall edit.")];
  });
  fill("cameras", health.cameras, () => Object.entries(health.cameras).map(cameraRow));
}

function markRow(name, own, values) {
  const flags = own.over_limit ? [badge("over its limit", "over")] : own.watched ? [] : [badge("not watched now")];
  return element("div", {}, element("h3", {}, name, " ", ...flags), figures(values));
}

function cameraRow([name, { state, detail }]) {
  const light = element("span", { className: "light" }, state);
  light.dataset.level = state === "sound" ? "good" : [...CORRECTED, "starting"].includes(state) ? "doubtful" : "bad";
  return element("li", {}, element("span", {}, name), light, ...(detail ? [element("small", {}, detail)] : []));
}

export function showEvent({ time, kind, name, event, person, value }) {
  const said = kind === "camera" ? event : {
    in: `person ${person} in`,
    out: `person ${person} out`,
    enter: `person ${person} arrives`,
    leave: `person ${person} leaves after ${duration(value)}`,
    crowded: `crowded, with ${value}`,
    cleared: "no longer crowded",
    overdue: `person ${person} has waited ${duration(value)}`,
  }[event];
  const text = element("span", { className: ["crowded", "overdue"].includes(event) ? "over" : "" }, `${name}: ${said}`);
  byId("latest").prepend(element("li", {}, element("time", { dateTime: time }, timeOfDay(time)), text));
  byId("latest").children[LATEST]?.remove();
}

/** No picture is asked for until the box is ticked. Each is asked for when the last has come. */
export function connectPictures(cameras) {
  const [panel, box] = [byId("pictures"), byId("show")];
  const frame = (camera) => {
    const image = element("img", { alt: `${camera} has no picture` });
    const next = () => image.isConnected && (image.src = address("picture", { camera, at: Date.now() }));
    image.onload = () => setTimeout(next, document.hidden ? 10_000 : 500);
    image.onerror = () => setTimeout(next, 3000);
    queueMicrotask(next);
    return element("figure", { className: "camera" }, image, element("figcaption", {}, camera));
  };
  box.addEventListener("change", () => {
    panel.hidden = !box.checked;
    panel.replaceChildren(...(box.checked ? cameras.map(frame) : []));
    panel.scrollIntoView({ block: "nearest" });
  });
  byId("ask").hidden = false;
}
