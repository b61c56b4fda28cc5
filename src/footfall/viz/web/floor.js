import { byId, clamp, lastUpTo } from "footfall/basics.js";
import { ON_COLOUR, Panel } from "footfall/panel.js";

const MOST_ZOOM = 16;

/** The floor from above, without people. */
export class MapPanel extends Panel {
  zoom = 1;
  /** What a map shows: a picture with its extent, and arrows. */
  picture = null;
  flows = [];

  constructor(canvas, report) {
    super(canvas, report);
    [this.low, this.high] = this.data.floor.bounds;
    this.centre = this.low.map((low, axis) => (low + this.high[axis]) / 2);
    // What is drawn on a plan takes its colours from the plan, and not from the page.
    if (this.data.floor.plan) canvas.classList.add(this.data.floor.plan.dark ? "on-dark" : "on-light");
    this.up = this.data.floor.inPixels ? 1 : -1;
  }

  get scale() {
    const [across, along] = this.low.map((low, axis) => this.high[axis] - low);
    return this.zoom * Math.min(this.pen.width / across, this.pen.height / along);
  }

  /** On a plan, which may be of any colour, whatever is drawn needs an outline. */
  get halo() {
    return this.data.floor.plan && this.pen.theme.card;
  }

  place(x, y) {
    const { scale, pen, centre } = this;
    return [pen.width / 2 + (x - centre[0]) * scale, pen.height / 2 + this.up * (y - centre[1]) * scale];
  }

  draw() {
    this.drawGround(this.picture);
    for (const [x, y, dx, dy] of this.flows) {
      const [[from, to]] = this.placed([[[x - dx / 2, y - dy / 2], [x + dx / 2, y + dy / 2]]]);
      this.pen.arrow(from, to, { stroke: this.pen.theme.ink, halo: this.halo, width: 1.25 }, 4);
    }
    this.drawMarks(({ name }) => name);
  }

  drawGround(picture) {
    const { pen, halo, data: { floor } } = this;
    const area = this.placed(floor.area);
    pen.paths(area, { fill: pen.theme.ground });
    if (floor.plan) this.drawPicture(floor.plan, 0.85);
    else pen.paths(this.placed(floor.grid), { stroke: pen.theme.rule });
    if (picture) this.drawPicture(picture, 1);
    pen.paths(this.placed(floor.obstacles), { fill: pen.theme.soft, alpha: 0.45 });
    pen.paths(area, { stroke: pen.theme.soft, halo, width: 1.25, alpha: 0.7 });
    if (floor.inPixels) return;
    const [left, base, length] = [12, pen.height - 10, (floor.spacing * this.scale) / (floor.metre ?? 1)];
    const bar = [[left, base - 4], [left, base], [left + length, base], [left + length, base - 4]];
    pen.paths([bar], { stroke: pen.theme.soft, halo, width: 1.25 });
    pen.text(`${floor.spacing} m`, [left + length + 6, base - 2], { colour: pen.theme.soft, halo, align: "left" });
    pen.taken.push([0, base - 10, left + length + 40, pen.height]);
  }

  drawPicture({ image, extent: [left, right, bottom, top] }, alpha) {
    const [[[x, y], [farX, farY]]] = this.placed([[[left, top], [right, bottom]]]);
    const { context } = this.pen;
    context.save();
    context.globalAlpha = alpha;
    context.transform(farX - x, 0, 0, farY - y, x, y);
    context.drawImage(image, 0, 0, 1, 1);
    context.restore();
  }

  drawMarks(caption) {
    const { pen, halo } = this;
    for (const mark of this.data.marks) {
      const paths = this.placed([mark.path]);
      if (!mark.inward) {
        pen.paths(paths, { fill: pen.theme.mark, alpha: 0.06 });
        pen.paths(paths, { stroke: pen.theme.mark, halo, width: 1.25, dash: [5, 5] });
        continue;
      }
      const [dx, dy] = [mark.inward[0], this.up * mark.inward[1]];
      const [middleX, middleY] = this.place(...mark.middle);
      const tip = [middleX + 16 * dx, middleY + 16 * dy];
      pen.paths(paths, { stroke: pen.theme.mark, halo, width: 2.5 });
      pen.arrow([middleX, middleY], tip, { stroke: pen.theme.mark, halo, width: 1.5 });
      const [x, y] = [middleX + 25 * dx, middleY + 25 * dy];
      pen.text("in", [x, y], { colour: pen.theme.mark, halo, size: 10 });
      pen.taken.push([x - 6, y - 6, x + 6, y + 6]);
    }
    for (const mark of this.data.marks) {
      const [x, y] = this.place(...mark.anchor);
      if (x < 0 || y < 0 || x > pen.width || y > pen.height) continue;
      pen.label(caption(mark), [x, y - 11], { fill: pen.theme.mark, colour: pen.theme.card });
    }
  }
}

/** The floor with everyone on it. It zooms, and keeps the followed person in the middle. */
export class FloorPanel extends MapPanel {
  constructor(canvas, report) {
    super(canvas, report);
    this.player.listen(() => this.redraw());
    byId("zoom-in").addEventListener("click", () => this.zoomBy(Math.SQRT2));
    byId("zoom-out").addEventListener("click", () => this.zoomBy(Math.SQRT1_2));
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return; // The wheel alone scrolls the page.
      event.preventDefault();
      this.zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 100));
    }, { passive: false });
    canvas.addEventListener("pointerdown", ({ clientX, clientY }) => {
      this.dragged = false;
      this.grip = { clientX, clientY, centre: this.centre };
    });
    canvas.addEventListener("pointermove", (event) => event.buttons && this.grip && this.drag(event));
  }

  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    if (this.zoom < 1.01) this.zoom = 1;
    this.pen.canvas.classList.toggle("zoomed", this.zoom > 1);
    this.redraw();
  }

  drag({ clientX, clientY }) {
    const moved = [clientX - this.grip.clientX, this.up * (clientY - this.grip.clientY)];
    this.dragged ||= this.zoom > 1 && Math.hypot(...moved) > 4;
    this.centre = this.grip.centre.map((value, axis) => value - moved[axis] / this.scale);
    this.redraw();
  }

  draw() {
    const { pen, player } = this;
    const frameTime = player.times[player.moment];
    const figures = this.crowd.at(frameTime, player.time);
    const followed = player.mistake ?? figures.find(({ person }) => person === player.selected);
    this.centre = (followed ? [followed.x, followed.y] : this.centre).map((value, axis) => {
      const half = (this.high[axis] - this.low[axis]) / 2 / this.zoom;
      return clamp(value, this.low[axis] + half, this.high[axis] - half);
    });
    const radius = clamp(0.24 * this.scale, 5, 12);

    this.drawGround(player.layers.heat && this.data.floor.heat);
    this.drawCameras();
    this.drawTrails(figures, radius * 0.4);
    this.drawMarks((mark) => this.tally(mark));
    this.targets = figures.map((figure) => this.drawPerson(figure, radius));
    for (const { x, y } of this.truthAt(frameTime)) {
      pen.circle(this.place(x, y), radius + 3, { stroke: pen.theme.ink, halo: this.halo, width: 1.25, dash: [2, 3] });
    }
    if (player.mistake) {
      pen.circle(this.place(followed.x, followed.y), radius + 12, { stroke: pen.theme.alarm, width: 3 });
    }
  }

  tally({ name, inward, ups, downs }) {
    const [up, down] = [ups, downs].map((times) => lastUpTo(times, this.player.time) + 1);
    return inward ? `${name} · ${up} in · ${down} out` : `${name} · ${up - down}`;
  }

  drawCameras() {
    const { pen } = this;
    const views = this.data.views.filter((view) => view.stand);
    const places = views.map(({ stand }) => this.place(...stand.at));
    for (const [index, { stand }] of views.entries()) {
      const [[x, y], [dx, dy]] = [places[index], stand.heading];
      const at = (ahead, aside) => [x + ahead * dx + aside * dy, y - ahead * dy + aside * dx];
      pen.paths([[at(0, 0), at(44, 24), at(44, -24)]], { fill: pen.theme.soft, alpha: 0.12 });
      const body = [at(-9, -5), at(3, -5), at(3, -2), at(9, -5), at(9, 5), at(3, 2), at(3, 5), at(-9, 5), at(-9, -5)];
      pen.paths([body], { fill: pen.theme.soft, stroke: this.halo });
      pen.taken.push([x - 9, y - 9, x + 9, y + 9]);
    }
    for (const [index, { name, stand }] of this.zoom > 1 ? [] : views.entries()) {
      const [x, y] = places[index];
      pen.label(name, [x, y + (stand.heading[1] > 0 ? 19 : -19)], { colour: pen.theme.soft, halo: this.halo });
    }
  }

  drawPerson({ person, x: floorX, y: floorY, vx, vy }, radius) {
    const { pen, player } = this;
    const [x, y] = this.place(floorX, floorY);
    const [alpha, speed, label] = [this.strength(person), Math.hypot(vx, vy), String(person.id)];
    if (player.layers.arrows && speed > 0.2) {
      const reach = (radius + Math.min(speed, 3) * Math.min(0.6 * this.scale, 26)) / speed;
      pen.arrow([x, y], [x + vx * reach, y - vy * reach], { stroke: person.colour, width: 2, alpha });
    }
    if (person === player.selected) pen.circle([x, y], radius + 7, { fill: person.colour, alpha: 0.3 });
    const ringed = player.ringed.includes(person);
    if (ringed) pen.circle([x, y], radius + 7, { stroke: pen.theme.alarm, halo: this.halo, width: 2 });
    pen.circle([x, y], radius, { fill: person.colour, stroke: pen.theme.card, width: 1.5, alpha });
    const size = Math.min(radius * 1.1, (radius * 2.9) / label.length);
    if (size >= 8) pen.text(label, [x, y], { colour: ON_COLOUR, size, alpha });
    else pen.label(label, [x, y - radius - (ringed ? 15 : 6)], { colour: pen.theme[ringed ? "ink" : "soft"], halo: this.halo, size: 9, alpha }, 5);
    return { person, x, y, across: 18, up: 18 };
  }
}
