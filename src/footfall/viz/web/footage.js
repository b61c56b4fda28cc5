import { ROUNDING, byId, clamp, element, lastUpTo } from "footfall/basics.js";
import { bytesOf } from "footfall/unpack.js";

const FASTEST_PLAYBACK = 8;
/** Seconds into a picture at which it is sought, as the video's times are rounded too. */
const INSIDE = 4 * ROUNDING;

const once = (target, event) => new Promise((done) => target.addEventListener(event, done, { once: true }));

/** The cameras' video, kept in step with the player. `picture` shows the time `shown`. */
export class Footage {
  shown = null;
  #sought = 0;

  constructor({ video, times, size: [width, height], tiles }, player) {
    Object.assign(this, { times, tiles, player });
    // A copy, as the video itself has no picture to give while it seeks.
    this.picture = element("canvas", { width, height });
    const src = URL.createObjectURL(new Blob([bytesOf(video)], { type: "video/mp4" }));
    [this.video, this.second] = [0, 1].map(() => element("video", { muted: true, playsInline: true, preload: "auto", src }));
    this.queue = once(this.second, "loadeddata");
    for (const event of ["loadeddata", "seeked"]) this.video.addEventListener(event, () => player.set({}));
    this.video.addEventListener("error", () => (byId("unplayable").hidden = false));
    player.listen(() => this.keepUp());
  }

  /** The time of the picture that goes with `time`. */
  pictureAt(time) {
    return this.times[Math.max(lastUpTo(this.times, time), 0)];
  }

  keepUp() {
    const { video, player, times } = this;
    if (video.seeking || video.readyState < video.HAVE_CURRENT_DATA) return;
    // While it plays, the video's clock can run ahead of its picture, which has its own timestamp.
    const frame = new VideoFrame(video);
    const now = this.pictureAt(times[0] + (this.#sought ?? frame.timestamp / 1e6 + INSIDE));
    if (now !== this.shown) this.picture.getContext("2d").drawImage(frame, 0, 0);
    frame.close();
    this.shown = now;

    const wanted = this.pictureAt(player.time);
    const rolling = player.playing && player.speed <= FASTEST_PLAYBACK && player.layers.footage;
    const lag = (player.time - times[0] - video.currentTime) / player.speed;
    if (rolling && !video.ended) {
      this.#sought = null;
      video.playbackRate = player.speed * (Math.abs(lag) > 0.04 ? clamp(1 + 2 * lag, 0.5, 2) : 1);
      // A pause that interrupts it rejects the promise, and is no fault.
      if (video.paused) video.play().catch(() => {});
    } else video.pause();
    // A video that has just stopped is sought too, as only then is its picture certain.
    if (video.paused ? now !== wanted || this.#sought === null : Math.abs(lag) > 0.5 && now !== wanted) {
      video.currentTime = wanted - times[0] + INSIDE;
      if (video.paused) [this.#sought, this.shown] = [wanted - times[0], this.#sought === null ? null : now];
    }
  }

  /** Hands `draw` the picture at `time` in its turn, if it is `wanted()` still. Playback is not disturbed. */
  still(time, wanted, draw) {
    const { second: video, times } = this;
    return (this.queue = this.queue.then(async () => {
      if (!wanted()) return;
      video.currentTime = time - times[0] + INSIDE;
      await once(video, "seeked");
      draw(video);
    }));
  }
}
