// Plays a clip, with the line or zone over each camera's picture.

import { byId, clamp, element, shape } from "footfall/basics.js";
import { bytesOf } from "footfall/unpack.js";

/** Seconds before a clip's end from which it counts as watched. */
const NEARLY = 0.5;

const polyline = (points) => `M${points.map((point) => point.join(" ")).join("L")}`;

function overlay({ size: [width, height], paths, arrow }) {
  const [unit, parts] = [width / 36, []];
  let d = paths.map(polyline).join("");
  if (arrow?.flat().every(Number.isFinite)) {
    const [[x, y], [u, v]] = arrow;
    const angle = Math.atan2(v - y, u - x);
    const at = (from, length, turn = 0) => [from[0] + length * Math.cos(angle + turn), from[1] + length * Math.sin(angle + turn)];
    const tip = at([x, y], 2 * unit);
    d += polyline([[x, y], tip]) + polyline([at(tip, -0.7 * unit, 0.5), tip, at(tip, -0.7 * unit, -0.5)]);
    const [left, top] = at(tip, 1.1 * unit);
    parts.push(shape("text", { x: clamp(left, unit, width - unit), y: clamp(top, unit, height - unit), "font-size": 1.3 * unit }, "in"));
  }
  return shape("svg", { viewBox: `-0.5 -0.5 ${width} ${height}` }, shape("path", { d, class: "edge" }), shape("path", { d }), ...parts);
}

export class Screen {
  video = element("video", { muted: true, playsInline: true, preload: "auto" });
  clip = null;
  watched = false;
  #tiles = [];
  #large = null;

  constructor(onError) {
    const { video } = this;
    for (const event of ["loadeddata", "seeked", "play", "pause", "timeupdate"]) video.addEventListener(event, () => this.#draw());
    video.addEventListener("error", () => onError("this browser cannot play H.264 video"));
    byId("play").addEventListener("click", () => this.toggle());
    byId("seek").addEventListener("input", ({ target }) => (video.currentTime = target.valueAsNumber));
    byId("speed").addEventListener("change", () => this.faster(0));
    const everyFrame = () => {
      if (!video.paused) this.#draw();
      requestAnimationFrame(everyFrame);
    };
    everyFrame();
  }

  /** Shows `text` in place of any clip. */
  wait(text) {
    this.video.pause();
    Object.assign(this, { clip: null, watched: false });
    byId("views").replaceChildren(element("p", { className: "note" }, text));
    byId("phase").hidden = true;
  }

  show(clip) {
    this.clip = clip;
    const figures = clip.views.map((view) => {
      const [, , width, height] = view.tile;
      const figure = element("figure", {}, element("canvas", { width, height }), overlay(view), element("figcaption", {}, view.name));
      figure.style.setProperty("--shape", view.size[0] / view.size[1]);
      figure.classList.toggle("large", view.name === this.#large);
      figure.addEventListener("click", () => (this.#large = figure.classList.toggle("large") ? view.name : null));
      return figure;
    });
    this.#tiles = figures.map((figure, n) => [figure.firstChild.getContext("2d"), clip.views[n].tile]);
    byId("views").replaceChildren(...figures);
    URL.revokeObjectURL(this.video.src);
    this.video.src = URL.createObjectURL(new Blob([bytesOf(clip.video)], { type: "video/mp4" }));
    this.faster(0);
    this.replay();
  }

  replay() {
    this.video.currentTime = 0;
    if (this.video.paused) this.toggle();
  }

  toggle() {
    // A pause that interrupts it rejects the promise, and is no fault.
    if (this.video.paused && this.clip) this.video.play().catch(() => {});
    else this.video.pause();
  }

  move(seconds) {
    this.video.currentTime = Math.max(this.video.currentTime + seconds, 0);
  }

  faster(steps) {
    const speed = byId("speed");
    speed.selectedIndex = clamp(speed.selectedIndex + steps, 0, speed.length - 1);
    this.video.defaultPlaybackRate = this.video.playbackRate = Number(speed.value);
  }

  #draw() {
    const { video, clip } = this;
    if (!clip || video.readyState < video.HAVE_CURRENT_DATA) return;
    for (const [pen, tile] of this.#tiles) pen.drawImage(video, ...tile, 0, 0, tile[2], tile[3]);
    const time = clip.first + video.currentTime;
    const [early, late] = [time < clip.start - 0.001, time >= clip.end || video.ended];
    this.watched ||= late || time > clip.end - NEARLY;
    byId("stage").classList.toggle("counting", !early && !late);
    const write = (id, text) => byId(id).textContent !== text && (byId(id).textContent = text);
    write("phase", early ? "Get ready" : late ? "Stop counting" : "Count now");
    write("play", video.paused ? "Play" : "Pause");
    byId("phase").hidden = false;
    Object.assign(byId("seek"), { max: video.duration, value: video.currentTime });
  }
}
