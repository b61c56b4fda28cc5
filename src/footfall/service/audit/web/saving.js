// Sends what is typed, in order. What the server has not taken yet outlives a reload.

import { ask } from "footfall/server.js";

const KEY = `unsent ${location.pathname}`;
const unsent = JSON.parse(sessionStorage.getItem(KEY)) ?? [];
const keep = () => sessionStorage.setItem(KEY, JSON.stringify(unsent));
let sending = Promise.resolve({});

/** Resolves to the answer to the last request, once all are sent or the server is found gone. */
export function flush() {
  return (sending = sending.then(async (answer) => {
    while (unsent.length) {
      answer = await ask(...unsent[0]);
      if (answer.gone) break;
      unsent.shift();
      keep();
    }
    return answer;
  }));
}

export function send(action, request) {
  unsent.push([action, request]);
  keep();
  return flush();
}
