import { byId } from "footfall/basics.js";

/** The keys that work anywhere in the page. */
export function connectKeys({ player, crowd }, review) {
  const followNext = (way) => {
    const people = crowd.at(player.times[player.moment]).map(({ person }) => person);
    const place = people.indexOf(player.selected);
    player.set({ selected: people.at(place < 0 ? Math.min(way, 0) : (place + way) % people.length) ?? null });
  };
  // A control keeps Space and the arrows only if Tab led to it. A click leaves the focus there too.
  let [tabbed, spaceTaken] = [false, false];
  document.addEventListener("pointerdown", () => (tabbed = false));
  document.addEventListener("click", ({ target }) => target.closest(".choices tbody") && (tabbed = false), true);
  // Firefox presses a button when Space is let go.
  document.addEventListener("keyup", (event) => event.key === " " && spaceTaken && event.preventDefault());
  document.addEventListener("keydown", (event) => {
    const { target, shiftKey } = event;
    const key = event.key.toLowerCase();
    const move = (way) => (shiftKey ? player.seek(player.time + 10 * way) : player.step(way));
    const [undo, redo] = ["undo", "redo"].map((id) => byId(id) && (() => byId(id).click()));
    const actions = event.ctrlKey || event.metaKey ? { z: shiftKey ? redo : undo, y: redo } : {
      " ": () => player.toggle(),
      arrowleft: () => move(-1),
      arrowright: () => move(1),
      n: () => followNext(1),
      p: () => followNext(-1),
      j: () => review.step(1),
      k: () => review.step(-1),
      escape: () => (player.selected ? player.set({ selected: null }) : review.close()),
    };
    tabbed ||= key === "tab";
    const arrow = key.startsWith("arrow");
    const owner = key === " " ? "button, summary, select, [type=checkbox]" : arrow && "select, .scroll";
    const taken = event.altKey || (arrow && target.matches("#since, #until")) || (tabbed && owner && target.matches(owner));
    if (key === " ") spaceTaken = !taken;
    if (!actions[key] || taken) return;
    event.preventDefault();
    actions[key]();
  });
}
