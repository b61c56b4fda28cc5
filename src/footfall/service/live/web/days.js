// One day by the hour, and the days that lead up to it.
import { byId, element } from "footfall/basics.js";
import { address, ask, badge, duration, figures, number } from "./parts.js";

const DAYS = 14;
const SERIES = { line: ["in", "out"], zone: ["visits"] };
const shifted = (day, days) => new Date(Date.parse(day) + days * 86_400_000).toISOString().slice(0, 10);
const dayName = (day) => new Date(day).toLocaleDateString("en", { day: "numeric", month: "short", timeZone: "UTC" });

export class Days {
  #today = null;
  #day = null;
  #earlier = null;
  #asked = 0;
  #stale = false;

  constructor() {
    byId("day").addEventListener("change", ({ target }) => target.value && target.validity.valid && this.show(target.value));
    byId("earlier").addEventListener("click", () => this.show(shifted(this.#day, -1)));
    byId("later").addEventListener("click", () => this.show(shifted(this.#day, 1)));
    setInterval(() => this.#stale && !document.hidden && this.show(this.#day), 5000);
    setInterval(() => this.changed(), 60_000);
  }

  /** Takes the date at the site. A page that shows today moves on at midnight. */
  setToday(today) {
    if (today === this.#today) return;
    const day = this.#day === this.#today ? today : this.#day;
    this.#today = byId("day").max = today;
    this.show(day);
  }

  changed() {
    this.#stale ||= this.#day !== null && this.#day === this.#today;
  }

  async show(day) {
    const [asked, first, until] = [++this.#asked, shifted(day, 1 - DAYS), shifted(day, 1)];
    [this.#day, this.#stale, byId("day").value, byId("later").disabled] = [day, false, day, day >= this.#today];
    const link = (name, path, query) => Object.assign(byId(`${name}-csv`), { href: address(path, query), download: `${name}-${day}.csv` });
    link("hours", "history.csv", { since: day, until, interval: "1h" });
    link("days", "history.csv", { since: shifted(day, -365), until, interval: "1d" });
    link("events", "events.csv", { since: day, until });
    link("faults", "faults.csv", { since: day, until });
    try {
      const hours = await ask("history", { since: day, until, interval: "1h" });
      const known = this.#earlier?.day === day;
      const earlier = known ? this.#earlier : { day, ...(await ask("history", { since: first, until: day, interval: "1d" })) };
      if (asked !== this.#asked) return;
      this.#earlier = earlier;
      const marks = (hours.totals.length ? hours : earlier).totals;
      const cards = marks.map((mark) => this.#card(mark, hours, earlier));
      byId("history").replaceChildren(...(cards.length ? cards : [element("p", { className: "note" }, "Nothing was counted in these days.")]));
    } catch {
      this.#stale = true;
    }
  }

  #card({ name, kind }, hours, earlier) {
    const own = (rows) => rows.filter((row) => row.name === name && row.kind === kind);
    const [[total = {}], byHour, series] = [own(hours.totals), own(hours.intervals), SERIES[kind]];
    const values = kind === "line"
      ? { In: number(total.in), Out: number(total.out) }
      : { Visits: number(total.visits), "Most at once": number(total.peak_occupancy), "Mean stay": duration(total.mean_dwell) };
    const last = this.#day === this.#today ? Number(byHour.at(-1)?.start.slice(11, 13) ?? 24) : 24;
    const hourSlots = Array.from({ length: 24 }, (_, hour) => {
      const text = String(hour).padStart(2, "0");
      return { label: `${text}:00`, rows: byHour.filter(({ start }) => start.slice(11, 13) === text), className: hour > last ? "future" : "" };
    });
    const byDay = [...own(earlier.intervals), ...own(hours.totals)];
    const daySlots = Array.from({ length: DAYS }, (_, index) => {
      const day = shifted(this.#day, index + 1 - DAYS);
      const rows = byDay.filter(({ start }) => start.startsWith(day));
      return { label: dayName(day), rows, className: day === this.#day ? "chosen" : "", onclick: () => this.show(day) };
    });
    const title = element("h3", {}, name, " ", badge(kind));
    const watched = { Watched: duration(total.covered ?? 0) };
    return element("article", { className: "card" }, title, figures({ ...values, ...watched }), ...bars(hourSlots, series, "an hour"), ...bars(daySlots, series, "a day"));
  }
}

function bars(slots, series, unit) {
  const sums = slots.map(({ rows }) => {
    const known = rows.filter((row) => series.some((key) => row[key] !== null));
    return known.length ? series.map((key) => known.reduce((sum, row) => sum + row[key], 0)) : null;
  });
  const most = Math.max(...sums.flat(), 0);
  const texts = slots.map(({ label }, slot) => `${label}: ${sums[slot]?.map((sum, i) => `${number(sum)} ${series[i]}`).join(", ") ?? "no data"}`);
  const columns = slots.map(({ className, onclick }, slot) => {
    const parts = (sums[slot] ?? []).map((sum) => element("i", { style: `height: ${(100 * sum) / (most || 1)}%` }));
    return element("div", { className: `${className} ${sums[slot] ? "" : "unwatched"}`, title: texts[slot], onclick }, ...parts);
  });
  const chart = element("div", { className: `bars ${slots[0].onclick ? "choices" : ""}`, role: "img", ariaLabel: texts.join("; ") }, ...columns);
  const key = element("span", {}, ...series.flatMap((name) => [element("i"), name]), most ? ` · up to ${number(most)} ${unit}` : "");
  const [first, last] = [slots[0], slots.at(-1)].map(({ label }) => element("span", {}, label));
  return [chart, element("p", { className: "axis" }, first, key, last)];
}
