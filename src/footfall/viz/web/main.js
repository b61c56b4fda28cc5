import { byId, element, timeFormat } from "footfall/basics.js";
import { CameraPanel } from "footfall/camera.js";
import { connectChart } from "footfall/chart.js";
import { Corrections } from "footfall/corrections.js";
import { Crowd } from "footfall/crowd.js";
import { connectDoubts } from "footfall/doubts.js";
import { Filter } from "footfall/filter.js";
import { FloorPanel } from "footfall/floor.js";
import { Footage } from "footfall/footage.js";
import { connectJourneys } from "footfall/journeys.js";
import { connectKeys } from "footfall/keys.js";
import { connectMaps } from "footfall/maps.js";
import { Player } from "footfall/player.js";
import { Review, connectMistakes } from "footfall/review.js";
import { connectCounts, connectPeople } from "footfall/tables.js";
import { connectTransport } from "footfall/transport.js";
import { unpack } from "footfall/unpack.js";

const data = await unpack(JSON.parse(byId("data").textContent));
if (data.floor.plan) {
  data.floor.plan.image = element("img", { src: data.floor.plan.src });
  await data.floor.plan.image.decode();
}
const player = new Player(data.times, data.covered);
const report = {
  data,
  player,
  crowd: new Crowd(data),
  footage: data.footage && new Footage(data.footage, player),
  clock: timeFormat(data.clock, player.end, data.calendar, player.start),
};
connectTransport(report);
connectChart(report);
connectCounts(report);
const cameras = Array.from(document.querySelectorAll(".camera canvas"), (canvas, index) => {
  return new CameraPanel(canvas, report, index);
});
const floor = byId("floor") && new FloorPanel(byId("floor"), report);
const review = new Review(report);
connectKeys(report, review);
if (byId("mistakes")) connectMistakes(report, review);
const filter = byId("filter") && new Filter(report);
const maps = filter && connectMaps(report, filter);
const listPeople = filter && connectPeople(report, filter);
if (byId("routes")) connectJourneys(report, filter);
const corrections = byId("tools") && new Corrections(report);
corrections?.listen(listPeople);
if (byId("doubts")) connectDoubts(report, review, corrections, cameras);

// For tests, and for anyone who wants to script the page.
window.footfall = { ...report, floor, cameras, filter, maps, corrections };
document.body.ariaBusy = "false";
