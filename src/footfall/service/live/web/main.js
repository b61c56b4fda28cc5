import { byId } from "footfall/basics.js";
import { Days } from "./days.js";
import { ask } from "./parts.js";
import { LiveFloor } from "./people.js";
import { connectPictures, showEvent, showNow, showStatus } from "./present.js";

const SILENCE = 30_000;
const live = { site: null, floor: null, days: new Days(), lastId: null };
let [source, timer, loading, loaded] = [null, null, false, false];

/** Asks for the site until it has a floor. If a restart has changed it, the page starts afresh. */
async function loadSite(now) {
  if (loading || loaded || (live.site && !now.health.until)) return;
  loading = true;
  try {
    const site = await ask("site");
    const text = JSON.stringify(site);
    if (live.floor && site.drawing && text !== live.text) location.reload();
    byId("title").textContent = site.title;
    document.title = `${site.title} · footfall`;
    if (site.pictures && byId("ask").hidden) connectPictures(Object.keys(now.health.cameras));
    live.site = site;
    if (site.drawing && !live.floor) Object.assign(live, { floor: await LiveFloor.of(site.drawing), text });
    loaded = site.drawing !== null;
  } finally {
    loading = false;
  }
}

const handlers = {
  now(now) {
    loadSite(now).catch(() => {});
    document.body.classList.remove("stale");
    document.body.ariaBusy = "false";
    showNow(now, live.site?.limits ?? {});
    live.days.setToday(now.day);
    if (live.floor) live.floor.now = now;
  },
  positions: (positions) => live.floor?.now && live.floor.add(positions),
  event(event) {
    showEvent(event);
    live.days.changed();
  },
};

/** The browser's own retry gives up at an error from a proxy, and never notices a silent line. */
function connect() {
  source = new EventSource(`api/stream${live.lastId ? `?after=${live.lastId}` : ""}`);
  source.onerror = reconnect;
  expect(reconnect, SILENCE);
  for (const [kind, handle] of Object.entries(handlers)) {
    source.addEventListener(kind, ({ data, lastEventId }) => {
      live.lastId = lastEventId;
      expect(reconnect, SILENCE);
      handle(JSON.parse(data));
    });
  }
}

function reconnect() {
  source.close();
  loaded = false;
  document.body.classList.add("stale");
  showStatus("Reconnecting", "bad", ["the service does not answer, so these figures are old"]);
  expect(connect, 1000);
}

function expect(action, milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(action, milliseconds);
}

connect();
window.footfall = live; // For tests, and for anyone who wants to script the page.
