import { byId, download, duration, element } from "footfall/basics.js";

const PAGE_ROWS = 100;

/**
 * A table that shows items a page at a time, and all of them in print. A heading's `data-sort`
 * key sorts it. The first of an item's `cells` becomes a button that chooses it.
 */
export class Table {
  items = [];
  current = null;
  #order = () => 0;
  #length = PAGE_ROWS;

  constructor(table, cells, choose) {
    Object.assign(this, { cells, choose, body: table.tBodies[0], more: table.nextElementSibling });
    this.more.addEventListener("click", () => this.#fill((this.#length += PAGE_ROWS)));
    addEventListener("beforeprint", () => this.#fill(Infinity));
    addEventListener("afterprint", () => this.show(this.items));
    for (const heading of table.querySelectorAll("[data-sort]")) {
      heading.addEventListener("click", () => {
        const [key, way] = [heading.dataset.sort, heading.ariaSort === "descending" ? 1 : -1];
        for (const other of heading.parentElement.cells) other.ariaSort = null;
        heading.ariaSort = way > 0 ? "ascending" : "descending";
        this.#order = (a, b) => way * ((a[key] > b[key]) - (a[key] < b[key]));
        this.show(this.items);
      });
    }
  }

  show(items) {
    const focused = [...this.body.rows].findIndex((row) => row.contains(document.activeElement));
    this.items = items.toSorted(this.#order);
    this.body.replaceChildren();
    this.#fill(this.#length);
    this.body.rows[focused]?.querySelector("button").focus({ preventScroll: true });
  }

  /** Marks an item's row, and scrolls the table, but not the page, to it. */
  mark(item) {
    const place = this.items.indexOf((this.current = item));
    this.#fill((this.#length = Math.max(this.#length, place + 1)));
    for (const row of this.body.querySelectorAll("[aria-current]")) row.ariaCurrent = null;
    if (place < 0) return;
    const [row, frame] = [this.body.rows[place], this.body.closest(".scroll")];
    row.ariaCurrent = "true";
    const top = row.offsetTop - frame.scrollTop;
    if (top < row.offsetHeight || top > frame.clientHeight - row.offsetHeight) frame.scrollTop = row.offsetTop - frame.clientHeight / 2;
  }

  #fill(length) {
    for (const item of this.items.slice(this.body.rows.length, length)) {
      const [first, ...rest] = this.cells(item);
      const contents = [element("button", { className: "plain" }, first), ...rest];
      const properties = { onclick: () => this.choose(item), ariaCurrent: item === this.current ? "true" : null };
      this.body.append(element("tr", properties, ...contents.map((cell) => element("td", {}, cell))));
    }
    this.more.hidden = this.body.rows.length >= this.items.length;
  }
}

export function nameTag({ id, colour }, name = `Person ${id}`) {
  return element("span", { className: "person", style: `--person: ${colour}` }, name);
}

export function connectPeople({ data, player, crowd, clock }, filter) {
  const digits = data.floor.inPixels ? 0 : 1;
  const cells = (person) => [
    nameTag(person),
    clock(person.arrives),
    duration(person.seconds),
    `${person.distance.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })} ${data.floor.unit}`,
    `${person.speed.toFixed(2 * digits)} ${data.floor.unit}/s`,
  ];
  const table = new Table(byId("people"), cells, (person) => {
    const there = person.stretches.some(({ start, end }) => start <= player.time && player.time <= end);
    if (!there) player.seek(person.stretches[0]?.start ?? person.arrives);
    player.set({ selected: person });
    byId("stage").scrollIntoView({ block: "nearest" });
  });
  const refresh = () => {
    const left = new Set(filter.people.filter((_, index) => !filter.chosen[index]));
    table.show(crowd.people.filter((person) => !left.has(person.original ?? person)));
  };
  filter.listen(refresh);
  return refresh;
}

export function connectCounts({ data, clock }) {
  for (const time of document.querySelectorAll("[data-time]")) time.textContent = clock(Number(time.dataset.time));
  byId("download")?.addEventListener("click", () => download("counts.csv", data.csv, "text/csv"));
  const opened = [];
  addEventListener("beforeprint", () => {
    opened.push(...document.querySelectorAll("details:not([open])"));
    for (const details of opened) details.open = true;
  });
  addEventListener("afterprint", () => opened.splice(0).forEach((details) => (details.open = false)));
}
