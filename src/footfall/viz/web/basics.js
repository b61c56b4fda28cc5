// Small things that every part uses.

export const byId = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const ROUNDING = 0.001;

/** The index of the last of the sorted `values` that is at most `value`, or `low - 1`. */
export function lastUpTo(values, value, low = 0, high = values.length) {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= value + ROUNDING) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** An element of an SVG drawing. */
export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Hands the user a file. */
export function download(name, text, type) {
  element("a", { href: URL.createObjectURL(new Blob([text], { type })), download: name }).click();
}

/** A length of time in words, as summary.py writes it. */
export function duration(seconds) {
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const [count, large, small] = seconds < 3599.5 ? [Math.round(seconds), "min", "s"] : [Math.round(seconds / 60), "h", "min"];
  return `${Math.floor(count / 60)} ${large}${count % 60 ? ` ${count % 60} ${small}` : ""}`;
}

/** The seconds to add to `time` for the time of day. `clock` has each shift, and from when it holds. */
export function shiftAt(clock, time) {
  return clock ? clock[1][Math.max(lastUpTo(clock[0], time), 0)] : 0;
}

/**
 * Returns a function from seconds to text: the time of day if there is a `clock`. Given a
 * `calendar`, it adds the date if the day changes from `start` to `end`, and the time zone if that
 * does. Its `bare` never adds them, and its `dated` gives them alone.
 */
export function timeFormat(clock, end, calendar = null, start = 0) {
  const DAY = 86400;
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const local = (time) => time + shiftAt(clock, time) + ROUNDING / 2;
  const bare = (time, tenths = false) => {
    const seconds = clock === null ? Math.abs(time) + ROUNDING / 2 : ((local(time) % DAY) + DAY) % DAY;
    const hours = clock !== null || Math.max(end, seconds) >= 3600 ? `${two(seconds / 3600)}:` : "";
    const sign = clock === null && time < 0 ? "−" : "";
    const fraction = tenths ? `.${Math.floor((seconds * 10) % 10)}` : "";
    return `${sign}${hours}${two((seconds / 60) % 60)}:${two(seconds % 60)}${fraction}`;
  };
  const dayOf = (time) => Math.floor(local(time) / DAY);
  const date = (time, withYear) => {
    if (!calendar.day) return dayOf(start) === dayOf(end) ? "" : `day ${dayOf(time) - dayOf(start) + 1}`;
    const [, day, month, year] = new Date(Date.parse(calendar.day) + dayOf(time) * DAY * 1000).toUTCString().split(" ");
    return `${Number(day)} ${month}${withYear ? ` ${year}` : ""}`;
  };
  const zone = (time) => calendar.zones[Math.max(lastUpTo(clock[0], time), 0)];
  const joined = (...parts) => parts.filter(Boolean).join(" ");
  const format = (time, tenths) => {
    return joined(calendar && dayOf(start) !== dayOf(end) && date(time), bare(time, tenths), calendar?.zones.length > 1 && zone(time));
  };
  return Object.assign(format, { bare, dated: (time) => (calendar ? joined(date(time, true), zone(time)) : "") });
}
