// Maps of density, speed and direction, for the people and the time that the filter leaves.

import { byId, element, lastUpTo } from "footfall/basics.js";
import { MapPanel } from "footfall/floor.js";

const [CELLS, BLUR] = [200, 2.5];
/** Of more rows than this, an even sample draws the same maps. */
const ENOUGH_ROWS = 300_000;
const [FLOW_CELLS, HEADINGS, MAIN_SHARE] = [18, 8, 0.25];
/** RGBA. Density's is evenly spaced in the square root. */
const RAMPS = {
  heat: [[255, 226, 120, 0], [255, 200, 80, 150], [250, 135, 50, 205], [235, 75, 60, 220], [185, 30, 100, 230]],
  pacing: [[120, 40, 140, 235], [60, 100, 190, 235], [35, 165, 165, 235], [120, 205, 90, 235], [245, 225, 60, 235]],
};

/** Cells over the floor's bounds, with `most` along the longer side and the lowest y first. */
function gridOf([low, high], most) {
  const sides = low.map((value, axis) => high[axis] - value);
  const [columns, rows] = sides.map((side) => Math.max(Math.round((side / Math.max(...sides)) * most), 1));
  const [width, height] = [sides[0] / columns, sides[1] / rows];
  const cellOf = (x, y) => {
    const column = Math.floor((x - low[0]) / width);
    const row = Math.floor((y - low[1]) / height);
    return column >= 0 && column < columns && row >= 0 && row < rows ? row * columns + column : -1;
  };
  const centre = (cell) => [low[0] + ((cell % columns) + 0.5) * width, low[1] + (Math.floor(cell / columns) + 0.5) * height];
  return { columns, rows, size: columns * rows, width, height, cellOf, centre };
}

function blurred(values, { columns, rows }) {
  const reach = Math.ceil(3 * BLUR);
  const weights = Array.from({ length: reach + 1 }, (_, i) => Math.exp(-((i / BLUR) ** 2) / 2) / (BLUR * Math.sqrt(2 * Math.PI)));
  for (const [stride, length] of [[1, columns], [columns, rows]]) {
    const out = new Float64Array(values.length);
    values.forEach((value, cell) => {
      const place = Math.floor(cell / stride) % length;
      for (let i = Math.max(-reach, -place); value && i <= Math.min(reach, length - 1 - place); i++) {
        out[cell + i * stride] += value * weights[Math.abs(i)];
      }
    });
    values = out;
  }
  return values;
}

/** The value that this share of those above 0 stay under. */
function quantile(values, share) {
  const sorted = values.filter((value) => value > 0).sort();
  return sorted[Math.floor(share * (sorted.length - 1))] ?? 0;
}

/** A picture of `level(cell)`, from 0 to 1 along the ramp, faded by `cover(cell)`. */
function painted({ columns, rows, size }, ramp, level, cover = () => 1) {
  const pixels = new ImageData(columns, rows);
  for (let cell = 0; cell < size; cell++) {
    const place = Math.min(level(cell) || 0, 1) * (ramp.length - 1);
    const [below, above] = [ramp[Math.floor(place)], ramp[Math.ceil(place)]];
    for (let i = 0; i < 4; i++) pixels.data[4 * cell + i] = below[i] + (place % 1) * (above[i] - below[i]);
    pixels.data[4 * cell + 3] *= Math.min(cover(cell) || 0, 1);
  }
  const image = element("canvas", { width: columns, height: rows });
  image.getContext("2d").putImageData(pixels, 0, 0);
  return image;
}

/** Each cell's main directions. They are kept apart, as a two-way corridor's mean is nothing. */
function mainFlows(grid, across, along) {
  const traffic = across.map((value, slot) => Math.hypot(value, along[slot]));
  const ofCell = (cell) => traffic.subarray(cell * HEADINGS, (cell + 1) * HEADINGS);
  const busy = quantile(Float64Array.from({ length: grid.size }, (_, cell) => Math.max(...ofCell(cell))), 0.9);
  const flows = [];
  traffic.forEach((amount, slot) => {
    const [cell, heading] = [Math.floor(slot / HEADINGS), slot % HEADINGS];
    const own = ofCell(cell);
    if (amount < own.at(heading - 1) || amount <= own[(heading + 1) % HEADINGS]) return;
    if (amount <= Math.max(MAIN_SHARE * own.reduce((a, b) => a + b), 0.1 * busy)) return;
    const length = (Math.sqrt(Math.min(amount / busy, 1)) * 0.8 * Math.min(grid.width, grid.height)) / amount;
    flows.push([...grid.centre(cell), across[slot] * length, along[slot] * length]);
  });
  return flows;
}

function mapsOf({ rows: { time, x, y, vx, vy }, floor, step }, people, filter) {
  const [fine, coarse] = [CELLS, FLOW_CELLS].map((most) => gridOf(floor.bounds, most));
  const [count, speeds] = [0, 1].map(() => new Float64Array(fine.size));
  const [across, along] = [0, 1].map(() => new Float64Array(coarse.size * HEADINGS));
  const spans = people.flatMap((person, index) => (filter.chosen[index] ? person.stretches : [])).map(({ first, last }) => {
    return [filter.since - step / 2, filter.until].map((edge) => lastUpTo(time, edge, first, last + 1) + 1);
  });
  const stride = Math.ceil(spans.reduce((sum, [start, stop]) => sum + stop - start, 1) / ENOUGH_ROWS);
  for (const [start, stop] of spans) {
    for (let row = Math.ceil(start / stride) * stride; row < stop; row += stride) {
      const cell = fine.cellOf(x[row], y[row]);
      if (cell < 0) continue;
      count[cell]++;
      speeds[cell] += Math.sqrt(vx[row] ** 2 + vy[row] ** 2);
      const heading = Math.round((Math.atan2(vy[row], vx[row]) / (2 * Math.PI) + 1) * HEADINGS) % HEADINGS;
      const slot = coarse.cellOf(x[row], y[row]) * HEADINGS + heading;
      across[slot] += vx[row];
      along[slot] += vy[row];
    }
  }
  const [rows, total] = [count, speeds].map((values) => blurred(values, fine));
  // One person who stands still for an hour should not wash out everything else.
  const [crowded, trodden] = [0.995, 0.4].map((share) => quantile(rows, share));
  const speed = total.map((value, cell) => (rows[cell] > trodden / 8 ? value / rows[cell] : 0));
  const fast = quantile(speed, 0.98);
  const area = (fine.width * fine.height * floor.metre ** 2) / (floor.inPixels ? 100 ** 2 : 1);
  return {
    heat: { top: (crowded * stride * step) / area / (filter.watched || step), image: painted(fine, RAMPS.heat, (cell) => Math.sqrt(rows[cell] / crowded)) },
    pacing: { top: fast * floor.metre, image: painted(fine, RAMPS.pacing, (cell) => speed[cell] / fast, (cell) => (rows[cell] / trodden - 1 / 8) * 2) },
    flows: mainFlows(coarse, across, along),
  };
}

export function connectMaps(report, filter) {
  const { floor } = report.data;
  const [[left, bottom], [right, top]] = floor.bounds;
  const [heat, pacing, directions] = ["heat", "pacing", "directions"].map((id) => new MapPanel(byId(id), report));
  const units = { heat: `people per ${floor.inPixels ? "100 × 100 px" : "m²"}`, pacing: `${floor.unit}/s` };
  filter.listen(() => {
    const maps = mapsOf(report.data, filter.people, filter);
    for (const [id, panel] of Object.entries({ heat, pacing })) {
      panel.picture = { ...maps[id], extent: [left, right, top, bottom] };
      const colours = RAMPS[id].map(([red, green, blue, alpha]) => `rgb(${red} ${green} ${blue} / ${alpha / 255})`);
      const ramp = element("i", { style: `background: linear-gradient(to right, ${colours})` });
      const most = maps[id].top.toLocaleString("en", { maximumSignificantDigits: 2 });
      byId(`${id}-key`).replaceChildren(...(maps[id].top ? ["0 ", ramp, ` ${most} ${units[id]}`] : ["Nobody"]));
    }
    [floor.heat, directions.flows] = [heat.picture, maps.flows];
    for (const panel of [heat, pacing, directions]) panel.redraw(true);
  });
  return { heat, pacing, directions };
}
