// What the parts of the live page share.
import { element } from "footfall/basics.js";

export const address = (path, query = {}) => `api/${path}?${new URLSearchParams(query)}`;

export async function ask(path, query) {
  // From the location, since a base that holds a password would be refused.
  const response = await fetch(new URL(address(path, query), location.origin + location.pathname));
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

/** No data is a dash, and never a zero. */
export const number = (value) => value?.toLocaleString("en", { maximumFractionDigits: 1 }) ?? "–";

export function duration(seconds) {
  if (seconds === null || seconds === undefined) return "–";
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

export function figures(values) {
  const pair = ([label, value]) => element("div", {}, element("dt", {}, label), element("dd", {}, value));
  return element("dl", { className: "figures" }, ...Object.entries(values).map(pair));
}

export const badge = (text, kind = "") => element("span", { className: `badge ${kind}` }, text);

/** Times come as ISO 8601 in the site's zone, and are shown in it wherever the page is opened. */
export const timeOfDay = (clock) => clock.slice(11, 19);
