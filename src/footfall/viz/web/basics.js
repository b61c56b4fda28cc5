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

/** The seconds to add to `time` for the time of day. `clock` has each shift, and from when it holds. */
export function shiftAt(clock, time) {
  return clock ? clock[1][Math.max(lastUpTo(clock[0], time), 0)] : 0;
}

/** Returns a function from seconds to text: the time of day if there is a `clock`. */
export function timeFormat(clock, end) {
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  return (time, tenths = false) => {
    const day = 86400;
    const seconds = ROUNDING / 2 + (clock === null ? Math.abs(time) : (((time + shiftAt(clock, time)) % day) + day) % day);
    const hours = clock !== null || Math.max(end, seconds) >= 3600 ? `${two(seconds / 3600)}:` : "";
    const sign = clock === null && time < 0 ? "−" : "";
    const fraction = tenths ? `.${Math.floor((seconds * 10) % 10)}` : "";
    return `${sign}${hours}${two((seconds / 60) % 60)}:${two(seconds % 60)}${fraction}`;
  };
}
