import { byId, element } from "footfall/basics.js";

const PAGE_ROWS = 100;

/**
 * Fills a table with `items`, a page at a time, and sorts it by a heading's `data-sort` key.
 * The first of an item's `cells` becomes a button that chooses it.
 */
function connectTable(table, items, cells, choose) {
  const more = table.nextElementSibling;
  const body = table.tBodies[0];
  const addPage = () => {
    for (const item of items.slice(body.rows.length, body.rows.length + PAGE_ROWS)) {
      const [first, ...rest] = cells(item);
      const contents = [element("button", { className: "plain" }, first), ...rest];
      const onclick = () => {
        choose(item);
        byId("stage").scrollIntoView({ block: "nearest" });
      };
      body.append(element("tr", { onclick }, ...contents.map((cell) => element("td", {}, cell))));
    }
    more.hidden = body.rows.length >= items.length;
  };
  more.addEventListener("click", addPage);
  for (const heading of table.querySelectorAll("[data-sort]")) {
    heading.addEventListener("click", () => {
      const [key, way] = [heading.dataset.sort, heading.ariaSort === "descending" ? 1 : -1];
      for (const other of heading.parentElement.cells) other.ariaSort = null;
      heading.ariaSort = way > 0 ? "ascending" : "descending";
      items = items.toSorted((a, b) => way * ((a[key] > b[key]) - (a[key] < b[key])));
      body.replaceChildren();
      addPage();
    });
  }
  addPage();
}

function nameTag({ id, colour }) {
  return element("span", { className: "person", style: `--person: ${colour}` }, `Person ${id}`);
}

export function connectPeople({ data, player, crowd, clock }) {
  const digits = data.floor.inPixels ? 0 : 1;
  const cells = (person) => [
    nameTag(person),
    clock(person.arrives),
    `${person.seconds.toFixed(1)} s`,
    `${person.distance.toFixed(digits)} ${data.floor.unit}`,
    `${person.speed.toFixed(2 * digits)} ${data.floor.unit}/s`,
  ];
  connectTable(byId("people"), crowd.people, cells, (person) => {
    const there = person.stretches.some(({ start, end }) => start <= player.time && player.time <= end);
    if (!there) player.seek(person.stretches[0]?.start ?? person.arrives);
    player.set({ selected: person });
  });
}

export function connectMistakes({ data, player, crowd, clock }) {
  const people = new Map(crowd.people.map((person) => [person.id, person]));
  const cells = (mistake) => [
    clock(mistake.time, true),
    element("span", { className: `badge ${mistake.kind}` }, mistake.kind),
    mistake.text,
  ];
  connectTable(byId("mistakes"), data.truth.mistakes, cells, (mistake) => {
    player.seek(mistake.time);
    player.set({ mistake, playing: false, selected: people.get(mistake.id) ?? null });
  });
}

export function connectCounts({ data, clock }) {
  for (const time of document.querySelectorAll("[data-time]")) time.textContent = clock(Number(time.dataset.time));
  byId("download").addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([data.csv], { type: "text/csv" }));
    element("a", { href, download: "counts.csv" }).click();
  });
}
