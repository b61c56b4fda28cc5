const $ = (selector) => document.querySelector(selector);
const COLUMNS = ["u", "v", "x", "y"];
const rows = $("tbody");
let chosen = null;
let latest = 0;

async function ask(action, request = {}) {
  try {
    return await (await fetch(action, { method: "POST", body: JSON.stringify(request) })).json();
  } catch {
    return { error: "footfall calibrate is no longer running" };
  }
}

function read(input) {
  const text = input.value.trim().replace(",", ".").replace("−", "-");
  const value = text ? Number(text) : NaN;
  input.setAttribute("aria-invalid", Boolean(text) && !Number.isFinite(value));
  return value;
}

const valuesOf = (row) => [...row.querySelectorAll("input")].map(read);
const completeRows = () => [...rows.rows].filter((row) => valuesOf(row).every(Number.isFinite));
const request = () => ({ points: completeRows().map(valuesOf), focal: read($("#focal")) });

function write(row, first, values, digits) {
  const inputs = row.querySelectorAll("input");
  values.forEach((value, n) => (inputs[first + n].value = +value.toFixed(digits)));
}

function addRow() {
  const row = rows.insertRow();
  row.insertCell();
  for (const name of COLUMNS) {
    const input = Object.assign(document.createElement("input"), { name, inputMode: "decimal" });
    row.insertCell().append(input);
  }
  row.insertCell().className = "error";
  const remove = Object.assign(document.createElement("button"), { textContent: "×", ariaLabel: "Remove" });
  remove.onclick = () => (row.remove(), refit());
  row.insertCell().append(remove);
  return (chosen = row);
}

function say(...lines) {
  const paragraph = (textContent) => Object.assign(document.createElement("p"), { textContent });
  $("#status").replaceChildren(...lines.map(paragraph));
}

async function refit() {
  const ticket = ++latest;
  draw();
  $("#save").disabled = true;
  // Messages name points by number, so the numbers must be those of the whole table.
  const used = completeRows();
  const unfinished = [...rows.rows].findIndex((row) => !used.includes(row));
  const fit = used.length < 4 ? {} : await ask("fit", request());
  if (ticket !== latest) return;
  for (const row of rows.rows) {
    const error = fit.errors?.[used.indexOf(row)];
    row.querySelector(".error").textContent = error ? `${error[0].toFixed(1)} px, ${error[1].toFixed(2)} m` : "";
  }
  $(".grid").setAttribute("d", (fit.grid ?? []).map((line) => `M${line.join(" ")}`).join(""));
  const unreadable = $('input[aria-invalid="true"]');
  if (unreadable) say(`“${unreadable.value}” is not a number.`);
  else if (unfinished >= 0) say(`Finish point ${unfinished + 1}, or remove it.`);
  else if (used.length < 4) say(`Four points are needed, and there are ${used.length}. Eight or more are best.`);
  else if (fit.error) say(fit.error[0].toUpperCase() + fit.error.slice(1));
  else say(fit.summary, ...fit.notes);
  $("#save").disabled = !fit.errors || unfinished >= 0 || Boolean(unreadable);
}

/** A picture that can be zoomed, on which two of the table's columns are clicked and dragged. */
class Board {
  constructor(svg, [width, height], first, digits, toValues, toPixels) {
    Object.assign(this, { svg, first, toPixels, whole: [-0.5, -0.5, width, height] });
    svg.removeAttribute("display");
    svg.querySelector("image").setAttribute("width", width);
    svg.querySelector("image").setAttribute("height", height);
    this.show(this.whole);
    const at = (event) => {
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      return [Math.min(Math.max(x, 0), width - 1), Math.min(Math.max(y, 0), height - 1)];
    };
    const move = (event) => (write(chosen, first, toValues(at(event)), digits), draw());
    svg.onpointerdown = (event) => {
      if (event.button) return;
      const grabbed = event.target.parentNode.row;
      chosen = grabbed ?? [...rows.rows].find((row) => isNaN(valuesOf(row)[first])) ?? addRow();
      svg.setPointerCapture(event.pointerId);
      svg.onpointermove = move;
      grabbed ? draw() : move(event);
    };
    svg.onlostpointercapture = () => {
      svg.onpointermove = null;
      [...chosen.querySelectorAll("input")].find((input) => !input.value)?.focus({ preventScroll: true });
      refit();
    };
    svg.onwheel = (event) => {
      event.preventDefault();
      const [x, y] = at(event);
      const [left, top, wide, tall] = this.box;
      const factor = Math.max(Math.exp(event.deltaY / 400), 20 / wide);
      const box = [x + (left - x) * factor, y + (top - y) * factor, wide * factor, tall * factor];
      this.show(box[2] >= width ? this.whole : box);
      draw();
    };
  }

  show(box) {
    this.box = box;
    this.svg.setAttribute("viewBox", box.join(" "));
  }

  draw() {
    const unit = 1 / this.svg.getScreenCTM().a;
    const marks = [...rows.rows].flatMap((row, index) => {
      const [x, y] = this.toPixels(valuesOf(row).slice(this.first, this.first + 2));
      if (!Number.isFinite(x + y)) return [];
      const mark = Object.assign(document.createElementNS(this.svg.namespaceURI, "g"), { row });
      mark.innerHTML = `<circle r="7"/><text x="10" y="-8" font-size="14">${index + 1}</text>`;
      mark.setAttribute("transform", `translate(${x} ${y}) scale(${unit})`);
      mark.classList.toggle("chosen", row === chosen);
      return [mark];
    });
    this.svg.querySelector("g").replaceChildren(...marks);
  }
}

function draw() {
  [...rows.rows].forEach((row, index) => {
    row.cells[0].textContent = index + 1;
    row.classList.toggle("chosen", row === chosen);
    for (const input of row.querySelectorAll("input")) input.ariaLabel = `${input.name} of point ${index + 1}`;
  });
  boards.forEach((board) => board.draw());
}

async function showMoment() {
  const { picture } = await ask("picture", { share: +$("#moment").value });
  if (picture) $("#view image").setAttribute("href", picture);
}

const start = await ask("start");
const same = (pair) => pair;
const boards = [new Board($("#view"), start.size, 0, 1, same, same)];
if (start.plan) {
  const { size, picture, extent: [left, right, bottom, top] } = start.plan;
  const scale = [(right - left) / size[0], (bottom - top) / size[1]];
  const toMetres = ([u, v]) => [left + (u + 0.5) * scale[0], top + (v + 0.5) * scale[1]];
  const toPixels = ([x, y]) => [(x - left) / scale[0] - 0.5, (y - top) / scale[1] - 0.5];
  boards.push(new Board($("#plan"), size, 2, 3, toMetres, toPixels));
  $("#plan image").setAttribute("href", picture);
  $("#how").textContent = "click it on the plan or type where it is, in metres";
}
$("#name").textContent = start.name;
$("#focal").value = start.focal ?? "";
for (const point of start.points) write(addRow(), 0, point, 4);

rows.oninput = $("#focal").oninput = refit;
rows.addEventListener("focusin", (event) => ((chosen = event.target.closest("tr")), draw()));
$("#add").onclick = () => (addRow().querySelector("input").focus(), refit());
$("#moment").onchange = showMoment;
$("#save").onclick = async () => {
  const { file, error } = await ask("save", request());
  if (error) return say(error);
  document.querySelectorAll("input, button").forEach((control) => (control.disabled = true));
  document.querySelectorAll("svg").forEach((svg) => (svg.onpointerdown = null));
  say(`Saved ${file}, and the scene now uses it. You can close this page.`);
};
addEventListener("resize", draw);
await showMoment();
refit();
