// The figures: of the line or zone in hand, and of them all.

import { byId, element } from "footfall/basics.js";

const NONE = "–";
const plural = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** A result's `accuracy` or `bias`, and its interval, as text. */
function figure(result, name) {
  if (result[name] === null) return [NONE, NONE];
  const { format } = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1, signDisplay: name === "bias" ? "exceptZero" : "auto" });
  const [value, low, high] = ["", "_low", "_high"].map((end) => format(result[name + end]).replace("-", "−"));
  return [value, `${low} to ${high}`];
}

export function showResults(places, { result }) {
  const { clips, people, skipped, changed, more } = result;
  byId("subject").textContent = result.name;
  for (const name of ["accuracy", "bias"]) {
    const [value, range] = figure(result, name);
    byId(name).textContent = value;
    byId(`${name}-range`).textContent = range === NONE ? "" : `95%: ${range}`;
  }
  Object.assign(byId("progress"), { hidden: more === null, max: clips + more || 1, value: clips });
  byId("advice").textContent = result.advice;
  const basis = [`${plural(people, "person", "people")} in ${plural(clips, "clip")}`, skipped && `${skipped} skipped`, changed && `${changed} changed later`];
  byId("basis").textContent = basis.filter(Boolean).join(", ");
  const rows = places.map(({ result: own }) => {
    const cells = [own.name, own.clips, own.people, ...figure(own, "accuracy"), ...figure(own, "bias"), own.more ?? NONE];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  });
  document.querySelector("#all tbody").replaceChildren(...rows);
}
