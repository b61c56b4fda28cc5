import { byId, element, timeFormat } from "footfall/basics.js";
import { CameraPanel } from "footfall/camera.js";
import { connectChart } from "footfall/chart.js";
import { Crowd } from "footfall/crowd.js";
import { FloorPanel, MapPanel } from "footfall/floor.js";
import { Footage } from "footfall/footage.js";
import { Player } from "footfall/player.js";
import { connectCounts, connectMistakes, connectPeople } from "footfall/tables.js";
import { connectTransport } from "footfall/transport.js";
import { unpack } from "footfall/unpack.js";

const data = await unpack(JSON.parse(byId("data").textContent));
for (const picture of [data.floor.plan, data.floor.heat].filter(Boolean)) {
  picture.image = element("img", { src: picture.src });
  await picture.image.decode();
}
const player = new Player(data.times, data.covered);
const report = {
  data,
  player,
  crowd: new Crowd(data),
  footage: data.footage && new Footage(data.footage, player),
  clock: timeFormat(data.clock, player.end),
};
connectTransport(report);
connectChart(report);
const cameras = Array.from(document.querySelectorAll(".camera canvas"), (canvas, index) => {
  return new CameraPanel(canvas, report, index);
});
const floor = byId("floor") && new FloorPanel(byId("floor"), report);
if (byId("heat")) new MapPanel(byId("heat"), report);
if (byId("people")) connectPeople(report);
if (byId("mistakes")) connectMistakes(report);
if (byId("download")) connectCounts(report);

// For tests, and for anyone who wants to script the page.
window.footfall = { ...report, floor, cameras };
document.body.ariaBusy = "false";
