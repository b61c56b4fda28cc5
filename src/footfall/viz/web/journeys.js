// The table of journeys, its flow diagram, and each zone's stays, waits and queue.

import { byId, duration, element, lastUpTo, shape } from "footfall/basics.js";
import { Table } from "footfall/tables.js";

const DIAGRAM = { width: 420, label: 112, bar: 8, gap: 8, ribbons: 230, letters: 16 };
const QUEUE_SLOTS = 240;

/** The 10th, 50th and 90th percentiles, interpolated as in Python. */
function spreadOf(values) {
  const sorted = Float64Array.from(values).sort();
  const [low, median, high] = [0.1, 0.5, 0.9].map((share) => {
    const place = share * (sorted.length - 1);
    return sorted[Math.floor(place)] + (place % 1) * (sorted[Math.ceil(place)] - sorted[Math.floor(place)]);
  });
  return { low, median, high };
}

/** A bar from the 10th to the 90th percentile with a notch at the median, on a scale up to `most`. */
function spreadBar({ low, median, high }, most) {
  const style = Object.entries({ low, median, high }).map(([name, value]) => `--${name}: ${(100 * value) / (most || 1)}%`);
  const bar = element("i", { className: "spread", style: style.join(";") });
  const words = [...new Set([low, high].map(duration))].join(" to ");
  return element("span", { className: "range" }, element("span", {}, words), bar);
}

function journeysOf({ trips, places }, filter) {
  const rows = filter.rows(trips, (row) => filter.holds(trips.start[row], trips.end[row]));
  const pairs = Map.groupBy(rows, (row) => trips.origin[row] * places.length + trips.destination[row]);
  const people = (some) => new Set(some.map((row) => trips.person[row])).size;
  const journeys = Array.from(pairs.values(), (own) => {
    const pair = [trips.origin[own[0]], trips.destination[own[0]]];
    const counts = { people: people(own), direct: people(own.filter((row) => trips.direct[row])) };
    const times = spreadOf(own.map((row) => trips.end[row] - trips.start[row]));
    return { pair, from: places[pair[0]], to: places[pair[1]], ...counts, ...times };
  });
  return journeys.sort((a, b) => b.people - a.people || a.pair[0] - b.pair[0] || a.pair[1] - b.pair[1]);
}

/** Places on the left and again on the right, with a ribbon as wide as those who went straight on. */
function drawDiagram(svg, journeys, { places, colours }, choose) {
  const { width, label, bar, gap, ribbons: room, letters } = DIAGRAM;
  const ribbons = journeys.filter(({ direct }) => direct).map((journey) => ({ ...journey, tops: [] }));
  const unit = Math.min(room / ribbons.reduce((sum, { direct }) => sum + direct, 0), 40);
  const nodes = [];
  let height = 0;
  for (const side of [0, 1]) {
    const ordered = ribbons.toSorted((a, b) => a.pair[side] - b.pair[side] || a.pair[1 - side] - b.pair[1 - side]);
    let top = 22;
    const [x, textX, anchor] = side ? [width - label - bar, width - label + 5, "start"] : [label, label - 5, "end"];
    nodes.push(shape("text", { x: textX, y: 10, "text-anchor": anchor, class: "side" }, side ? "To" : "From"));
    for (const [place, own] of Map.groupBy(ordered, ({ pair }) => pair[side])) {
      const size = unit * own.reduce((sum, { direct }) => sum + direct, 0);
      const slot = Math.max(size, 10);
      let y = top + (slot - size) / 2;
      const name = [...places[place]];
      const short = name.length > letters ? `${name.slice(0, letters - 1).join("")}…` : places[place];
      nodes.push(
        shape("rect", { x, y, width: bar, height: Math.max(size, 1), fill: colours[place] }),
        shape("text", { x: textX, y: top + slot / 2, "text-anchor": anchor }, short, shape("title", {}, places[place])),
      );
      for (const ribbon of own) [ribbon.tops[side], y] = [y, y + unit * ribbon.direct];
      top += slot + gap;
    }
    height = Math.max(height, top);
  }
  const [left, middle, right] = [label + bar, width / 2, width - label - bar];
  const paths = ribbons.map(({ pair, from, to, direct, tops: [a, b] }) => {
    const size = Math.max(unit * direct, 0.5);
    const d = `M${left} ${a}C${middle} ${a} ${middle} ${b} ${right} ${b}v${size}C${middle} ${b + size} ${middle} ${a + size} ${left} ${a + size}z`;
    const path = shape("path", { d, fill: colours[pair[0]] }, shape("title", {}, `${from} → ${to}: ${direct}`));
    path.addEventListener("click", () => choose({ pair }));
    return path;
  });
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren(...paths, ...nodes);
}

/** The most of these spans that are in progress at once, in each of some equal slots of time. */
function peaks(table, rows, { since, until }, step) {
  const [starts, ends] = [table.start, table.end].map((times) => Float64Array.from(rows, (row) => times[row]).sort());
  const length = (until - since) / QUEUE_SLOTS || 1;
  const present = (time) => lastUpTo(starts, time) - lastUpTo(ends, time + step / 2);
  const found = Array.from({ length: QUEUE_SLOTS }, (_, slot) => Math.max(present(since + slot * length), 0));
  for (const time of starts) {
    const slot = Math.floor((time - since) / length);
    if (slot >= 0 && slot < QUEUE_SLOTS) found[slot] = Math.max(found[slot], present(time));
  }
  return found;
}

function zoneCard({ place, stays, waits, passes, gaps }, { data, clock }, filter) {
  const { since, until } = filter;
  const passers = filter.rows(passes, (row) => filter.holds(passes.time[row]));
  const entered = passers.filter((row) => passes.enters[row]).length;
  const [inside, queue] = [stays, waits].map((table) => peaks(table, filter.rows(table, () => true), filter, data.step));
  const [stayed, waited] = [stays, waits].map((table) => {
    return filter.rows(table, (row) => filter.holds(table.start[row])).map((row) => table.end[row] - table.start[row]);
  });
  const unseen = gaps.reduce((sum, [start, end]) => sum + Math.max(Math.min(end, until) - Math.max(start, since), 0), 0);
  const known = unseen < until - since - data.step / 2 || !unseen;
  const figures = {
    "Passers-by": passers.length.toLocaleString("en"),
    Enter: passers.length ? `${Math.round((100 * entered) / passers.length)}%` : "–",
    Waits: waited.length.toLocaleString("en"),
    "Longest queue": String(Math.max(...queue)),
  };
  const most = Math.max(...inside);
  const area = (counts, name) => {
    const steps = counts.map((count, slot) => `V${60 - (58 * count) / (most || 1)}H${slot + 1}`);
    return shape("path", { class: name, d: `M0 60${steps.join("")}V60z` });
  };
  const across = (time) => ((time - since) / (until - since || 1)) * QUEUE_SLOTS;
  const chart = shape(
    "svg", { class: "queue", viewBox: `0 0 ${QUEUE_SLOTS} 60`, preserveAspectRatio: "none", role: "img", "aria-label": "The queue over time" },
    area(inside, "inside"), area(queue, "waiting"),
    ...gaps.map(([start, end]) => shape("rect", { x: across(start), width: across(end) - across(start), height: 60 })),
  );
  const key = [element("i", { className: "faint" }), "Inside", element("i"), "Queue", most ? ` · up to ${most}` : " · nobody"];
  if (unseen > data.step) key.push(" · grey: no data");
  const spreads = Object.entries({ Stay: stayed, Wait: waited }).filter(([, values]) => values.length).map(([name, values]) => ({ name, ...spreadOf(values) }));
  const longest = Math.max(...spreads.map(({ high }) => high));
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element(
    "article", { className: "card" },
    element("h4", {}, data.journeys.places[place]),
    element("dl", { className: "figures" }, ...Object.entries(figures).map(([name, value]) => {
      return element("div", {}, element("dt", {}, name), element("dd", {}, known ? value : "no data"));
    })),
    chart,
    element("p", { className: "axis" }, ...[[clock(since)], key, [clock(until)]].map((parts) => element("span", {}, ...parts))),
    element(
      "table", { hidden: !spreads.length }, line("th", ["", "Median", "8 in 10 take"]),
      ...spreads.map((spread) => line("td", [spread.name, duration(spread.median), spreadBar(spread, longest)])),
    ),
  );
}

export function connectJourneys(report, filter) {
  const { journeys: given } = report.data;
  const choose = ({ pair }) => filter.choosePair(String(pair) === String(filter.pair) ? null : pair);
  let longest = 0;
  const cells = (one) => [one.from, one.to, one.people, one.direct, duration(one.median), spreadBar(one, longest)];
  const table = new Table(byId("routes"), cells, choose);
  filter.listen(() => {
    const journeys = journeysOf(given, filter);
    longest = Math.max(...journeys.map(({ high }) => high));
    table.show(journeys);
    drawDiagram(byId("diagram"), journeys, given, choose);
    byId("travel").hidden = !journeys.length;
    byId("no-travel").hidden = journeys.length > 0;
    byId("queues").replaceChildren(...given.zones.map((zone) => zoneCard(zone, report, filter)));
  });
}
