import { byId } from "footfall/basics.js";

/** Play, pause, speed, layers, and the scrubber with its chart of people over time. */
export function connectTransport({ data, player, crowd, clock }) {
  const [scrubber, play] = [byId("scrubber"), byId("play")];
  Object.assign(scrubber, { min: player.start, max: player.end });
  scrubber.addEventListener("input", () => player.seek(scrubber.valueAsNumber));
  play.addEventListener("click", () => player.toggle());
  byId("back").addEventListener("click", () => player.step(-1));
  byId("forward").addEventListener("click", () => player.step(1));
  byId("release").addEventListener("click", () => player.set({ selected: null }));
  byId("speed").addEventListener("change", ({ target }) => player.set({ speed: Number(target.value) }));
  for (const box of document.querySelectorAll("[data-layer]")) {
    const apply = () => player.set({ layers: { ...player.layers, [box.dataset.layer]: box.checked } });
    box.addEventListener("change", apply);
    apply();
  }

  const everyoneNow = () => crowd.at(player.times[player.moment]).map(({ person }) => person);
  const followNext = (way) => {
    const people = everyoneNow();
    const place = people.indexOf(player.selected);
    player.set({ selected: people.at(place < 0 ? Math.min(way, 0) : (place + way) % people.length) ?? null });
  };
  document.addEventListener("keydown", (event) => {
    const move = (way) => (event.shiftKey ? player.seek(player.time + 10 * way) : player.step(way));
    const action = {
      " ": () => player.toggle(),
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      n: () => followNext(1),
      p: () => followNext(-1),
      Escape: () => player.set({ selected: null }),
    }[event.key];
    const owner = event.key === " " ? "button, summary, select, [type=checkbox]" : "select, .scroll";
    const taken = event.ctrlKey || event.metaKey || event.altKey || event.target.matches(owner);
    if (!action || taken) return;
    event.preventDefault();
    action();
  });

  player.listen(() => {
    const { selected, playing, moment } = player;
    const figures = crowd.at(player.times[moment]);
    scrubber.value = player.time;
    scrubber.ariaValueText = byId("time").textContent = clock(player.time, true);
    byId("frame").textContent = data.frames[moment];
    byId("present").textContent = figures.length;
    play.ariaLabel = playing ? "Pause" : "Play";
    byId("following").hidden = !selected;
    if (!selected) return;
    const figure = figures.find(({ person }) => person === selected);
    const speed = figure && Math.hypot(figure.vx, figure.vy).toFixed(data.floor.inPixels ? 0 : 1);
    byId("following").style.setProperty("--person", selected.colour);
    const name = `Person ${selected.id}`;
    if (byId("followed").textContent !== name) byId("followed").textContent = name;
    byId("pace").textContent = figure ? `${speed} ${data.floor.unit}/s` : "not in view";
  });
}
