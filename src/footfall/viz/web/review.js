// The bar above the floor that steps through a list: the mistakes, or the least sure moments.

import { byId, element } from "footfall/basics.js";
import { Table } from "footfall/tables.js";

export class Review {
  /** The list that is being stepped through. */
  list = null;
  #lists = [];

  constructor({ player }) {
    this.player = player;
    byId("previous").addEventListener("click", () => this.step(-1));
    byId("next").addEventListener("click", () => this.step(1));
    byId("close-review").addEventListener("click", () => this.close());
  }

  /** Adds a list. `show` goes to one of its items, and `describe` gives its words. */
  add(id, items, { name, cells, describe, show }) {
    const table = new Table(byId(id), cells, (item) => this.#open(list, item));
    const list = { name, table, describe, show };
    table.show(items);
    this.#lists.push(list);
    return list;
  }

  step(way) {
    const list = this.list ?? this.#lists[0];
    if (!list) return;
    const { items, current } = list.table;
    const place = items.indexOf(current);
    this.#open(list, items.at(place < 0 ? Math.min(way, 0) : (place + way) % items.length));
  }

  close() {
    this.list?.table.mark(null);
    this.list = null;
    byId("review").hidden = true;
    this.player.set({ mistake: null, doubt: null, ringed: [] });
  }

  /** Writes the current item's words again. */
  refresh() {
    if (!this.list) return;
    const { name, describe, table: { items, current } } = this.list;
    const place = element("strong", {}, `${name} ${items.indexOf(current) + 1} of ${items.length}`);
    byId("reviewed").replaceChildren(place, " ", describe(current));
  }

  #open(list, item) {
    if (list !== this.list) this.close();
    this.list = list;
    list.table.mark(item);
    list.show(item);
    this.refresh();
    byId("review").hidden = false;
    // Once the bar has taken its room.
    requestAnimationFrame(() => byId("stage").scrollIntoView({ block: "start" }));
  }
}

export function connectMistakes({ data, player, crowd, clock }, review) {
  review.add("mistakes", data.truth.mistakes, {
    name: "Mistake",
    cells: ({ time, kind, text }) => [clock(time, true), element("span", { className: `badge ${kind}` }, kind), text],
    describe: ({ text }) => text,
    show(mistake) {
      const truth = document.querySelector("[data-layer=truth]");
      if (!truth.checked) truth.click();
      player.seek(mistake.time);
      player.set({ mistake, playing: false, selected: crowd.people.find(({ id }) => id === mistake.id) ?? null });
    },
  });
}
