// Inputs that show the draft, and leave alone what the user is typing.

import { element } from "footfall/basics.js";

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}${/[.?]$/.test(text) ? "" : "."}`;

/** The number in an input: null if it is empty, and NaN if it is no number. */
export function numberIn(input) {
  const text = input.value.trim().replace(",", ".").replace("−", "-");
  const value = !text ? null : Math.abs(Number(text)) < 1e12 ? Number(text) : NaN;
  input.ariaInvalid = Number.isNaN(value);
  return value;
}

export function show(input, value) {
  if (input === document.activeElement) return;
  input.value = value ?? "";
  input.ariaInvalid = false;
}

/** Gives `parent` a child for each key, making only those that it lacks. */
export function keyed(parent, keys, make) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  for (const [key, child] of old) if (!keys.includes(key)) child.remove();
  return keys.map((key, n) => {
    const child = old.get(key) ?? make(key, n);
    child.dataset.key = key;
    if (parent.children[n] !== child) parent.insertBefore(child, parent.children[n] ?? null);
    return child;
  });
}

/** Each line is its text and, if it has one, its class. */
export function say(parent, lines) {
  parent.replaceChildren(...lines.map(([textContent, className = ""]) => element("p", { textContent, className })));
}

export const button = (textContent, ariaLabel, onclick) => element("button", { type: "button", textContent, ariaLabel, title: ariaLabel, onclick });
