import { byId, shiftAt } from "footfall/basics.js";
import { Pen } from "footfall/pen.js";

const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400, 604800];

/** People over time, behind the scrubber, with the followed person's stretches under it. */
export function connectChart({ data, player, clock }) {
  const pen = new Pen(byId("chart"), draw);
  const most = Math.max(...data.headcount, 1);
  const seconds = player.end - player.start || 1;
  let drawnFor = null;
  player.listen(() => drawnFor === player.selected || draw());

  function draw() {
    if (!pen.width) return;
    pen.clear();
    drawnFor = player.selected;
    const [top, base] = [14, pen.height - 17];
    const across = (time) => ((time - player.start) / seconds) * pen.width;
    const outline = Array.from(data.headcount).flatMap((count, slot, { length }) => {
      const y = base - (count / most) * (base - top);
      return [slot, slot + 1].map((edge) => [(edge / length) * pen.width, y]);
    });
    pen.paths([[[0, base], ...outline, [pen.width, base]]], { fill: pen.theme.accent, alpha: 0.16 });
    pen.paths([outline], { stroke: pen.theme.accent, width: 1.25 });
    for (let edge = 1; edge + 1 < data.covered.length; edge += 2) {
      const [left, right] = [across(data.covered[edge]), across(data.covered[edge + 1])];
      pen.context.clearRect(left, 0, right - left, base + 1);
      pen.box(left, top, right - left, base - top, { fill: pen.theme.soft, alpha: 0.18 }, 0);
      if (right - left > 48) pen.text("no data", [(left + right) / 2, (top + base) / 2], { colour: pen.theme.soft });
    }
    pen.paths([[[0, top], [pen.width, top]]], { stroke: pen.theme.soft, alpha: 0.4, dash: [2, 4] });
    const small = { colour: pen.theme.soft, size: 10, weight: 400 };
    pen.text(data.headcount.some(Boolean) ? `People over time, 0 to ${most}` : "Nobody at any time", [pen.width, 6], { ...small, align: "right" });

    const room = 24 + 6 * clock(player.end).length;
    const tick = TICK_SECONDS.find((length) => (length / seconds) * pen.width > room) ?? seconds;
    const offset = shiftAt(data.clock, player.start);
    for (let time = Math.ceil((player.start + offset) / tick) * tick - offset; time <= player.end; time += tick) {
      const x = across(time);
      pen.paths([[[x, base], [x, base + 4]]], { stroke: pen.theme.soft });
      if (x > room / 2 - 12 && x < pen.width - room / 2 + 12) pen.text(clock(time), [x, base + 11], small);
    }
    const spans = drawnFor?.stretches.map(({ start, end }) => [[across(start), base], [across(end), base]]);
    if (spans) pen.paths(spans, { stroke: drawnFor.colour, width: 5 });
  }
}
