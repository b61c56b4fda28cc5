// The least sure moments: their list, and each one's people as they look before and after it.

import { byId, element, lastUpTo } from "footfall/basics.js";
import { nameTag } from "footfall/tables.js";

/** Seconds that are played on each side of a moment. */
const AROUND = 1;
const STILL = [108, 168];

export function connectDoubts({ data, player, crowd, footage, clock }, review, corrections, cameras) {
  const { edits, checked } = corrections;
  const originals = new Map(edits.original.map((person) => [person.id, person]));
  const doubts = data.doubts.map((doubt, index) => ({ ...doubt, number: index + 1 }));

  /** Who has the moment's tracks now, at its start or at its end. */
  function peopleOf({ people, start, end }) {
    const rows = people.flatMap((id) => [start, end].map((time) => {
      const { stretches } = originals.get(id);
      const { first, last } = stretches.findLast((stretch) => stretch.start <= time) ?? stretches[0];
      return Math.max(lastUpTo(data.rows.time, time, first, last + 1), first);
    }));
    return [...new Set(rows.map((row) => edits.ownerOf(row)))].filter(Boolean);
  }

  /** Draws a person from the camera that shows them largest, at the nearest time that they have. */
  async function drawStill(canvas, person, { start, end }, side) {
    const spans = person.stretches.filter((one) => one.end >= start && one.start <= end);
    if (!spans.length) return;
    const wanted = side ? Math.min(end, spans.at(-1).end) : Math.max(start, spans[0].start);
    const time = footage.times[Math.max(lastUpTo(footage.times, wanted), 0)];
    const figure = crowd.at(time).find((one) => one.person === person);
    const boxes = cameras.map((camera) => figure && camera.inFootage(figure)).filter(Boolean);
    const [left, top, width, height] = boxes.sort((a, b) => b[3] - a[3])[0] ?? [];
    if (!height) return;
    const zoom = STILL[1] / (1.25 * height);
    const corner = [left + width / 2 - STILL[0] / zoom / 2, top - 0.125 * height];
    await footage.still(time, () => canvas.isConnected, (picture) => {
      const context = canvas.getContext("2d");
      context.drawImage(picture, ...corner, STILL[0] / zoom, STILL[1] / zoom, 0, 0, ...STILL);
      Object.assign(context, { strokeStyle: person.colour, lineWidth: 2 });
      context.strokeRect((left - corner[0]) * zoom, (top - corner[1]) * zoom, width * zoom, height * zoom);
      canvas.dataset.shown = time;
    });
  }

  function showPeople() {
    const { doubt } = player;
    if (!doubt) return;
    const ringed = peopleOf(doubt);
    const stills = ringed.map(() => [0, 1].map(() => element("canvas", { width: STILL[0], height: STILL[1] })));
    byId("stills").replaceChildren(...ringed.map((person, index) => {
      const onclick = ({ shiftKey }) => player.set({ [shiftKey && player.selected ? "other" : "selected"]: person });
      return element("button", { className: "plain", onclick }, ...stills[index], nameTag(person, `${person.id}, before and after`));
    }));
    for (const side of [0, 1]) ringed.forEach((person, index) => drawStill(stills[index][side], person, doubt, side));
    byId("checked").checked = checked.has(doubt.number);
    player.set({ ringed });
  }

  // The chances rank well, but are too rough to show as figures.
  const inWords = (chance) => (chance > 2 / 3 ? "high" : chance > 1 / 3 ? "medium" : "low");
  const list = review.add("doubts", doubts, {
    name: "Moment",
    cells: (doubt) => [
      doubt.number,
      clock(doubt.start, true),
      element("span", {}, ...doubt.people.map((id) => nameTag(originals.get(id), `${id} `))),
      inWords(doubt.chance),
      checked.has(doubt.number) ? "✓" : "",
    ],
    describe: ({ start, end, people }) => `Is ${people.length > 1 ? "each" : "this"} the same person at ${clock(end, true)} as at ${clock(start, true)}?`,
    show(doubt) {
      player.seek((doubt.start + doubt.end) / 2);
      player.set({ doubt, playing: false, selected: peopleOf(doubt)[0] ?? null, other: null });
      showPeople();
    },
  });
  const goTo = (time) => () => {
    player.seek(player.doubt[time]);
    player.set({ playing: false });
  };
  byId("before").addEventListener("click", goTo("start"));
  byId("after").addEventListener("click", goTo("end"));
  byId("watch").addEventListener("click", () => {
    player.seek(player.doubt.start - AROUND);
    player.set({ playing: true, pauseAt: player.doubt.end + AROUND });
  });
  byId("checked").addEventListener("change", ({ target }) => corrections.check(player.doubt.number, target.checked));
  player.listen(() => (byId("moment").hidden = byId("stills").hidden = !player.doubt));
  corrections.listen(() => {
    list.table.show(list.table.items);
    showPeople();
  });
}
