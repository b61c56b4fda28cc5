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

  player.listen(() => {
    const { selected, playing, moment } = player;
    const figures = crowd.at(player.times[moment]);
    scrubber.value = player.time;
    scrubber.ariaValueText = clock(player.time, true);
    byId("time").textContent = clock.bare(player.time, true);
    byId("date").textContent = clock.dated(player.time);
    byId("frame").textContent = data.frames[moment];
    byId("present").textContent = figures.length;
    play.ariaLabel = playing ? "Pause" : "Play";
    byId("following").hidden = !selected;
    if (!selected) return;
    const figure = figures.find(({ person }) => person === selected);
    const speed = figure && (data.floor.metre * Math.hypot(figure.vx, figure.vy)).toFixed(data.floor.inPixels ? 0 : 1);
    byId("following").style.setProperty("--person", selected.colour);
    const name = `Person ${selected.id}`;
    if (byId("followed").textContent !== name) byId("followed").textContent = name;
    byId("pace").textContent = figure ? `${speed} ${data.floor.unit}/s` : "not in view";
  });
}
