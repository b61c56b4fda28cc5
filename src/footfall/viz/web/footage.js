import { ROUNDING, byId, clamp, element, lastUpTo } from "footfall/basics.js";
import { bytesOf } from "footfall/unpack.js";

const FASTEST_PLAYBACK = 8;

/** The cameras' video, kept in step with the player. `picture` shows the time `shown`. */
export class Footage {
  shown = null;

  constructor({ video, times, size: [width, height], tiles }, player) {
    Object.assign(this, { times, tiles, player });
    // A copy, as the video itself has no picture to give while it seeks.
    this.picture = element("canvas", { width, height });
    const src = URL.createObjectURL(new Blob([bytesOf(video)], { type: "video/mp4" }));
    this.video = element("video", { muted: true, playsInline: true, preload: "auto", src });
    for (const event of ["loadeddata", "seeked"]) this.video.addEventListener(event, () => player.set({}));
    this.video.addEventListener("error", () => (byId("unplayable").hidden = false));
    player.listen(() => this.keepUp());
  }

  keepUp() {
    const { video, player, times } = this;
    if (video.seeking || video.readyState < video.HAVE_CURRENT_DATA) return;
    const pictureAt = (time) => times[Math.max(lastUpTo(times, time), 0)];
    // The frame's own timestamp, as the video's clock can run ahead of its picture.
    const frame = new VideoFrame(video);
    const [now, wanted] = [pictureAt(times[0] + frame.timestamp / 1e6 + ROUNDING), pictureAt(player.time)];
    if (now !== this.shown) this.picture.getContext("2d").drawImage(frame, 0, 0);
    frame.close();
    this.shown = now;

    const rolling = player.playing && player.speed <= FASTEST_PLAYBACK && player.layers.footage;
    const lag = (player.time - times[0] - video.currentTime) / player.speed;
    if (rolling && !video.ended) {
      video.playbackRate = player.speed * (Math.abs(lag) > 0.04 ? clamp(1 + 2 * lag, 0.5, 2) : 1);
      // A pause that interrupts it rejects the promise, and is no fault.
      if (video.paused) video.play().catch(() => {});
    } else video.pause();
    if (now !== wanted && (video.paused || Math.abs(lag) > 0.5)) {
      video.currentTime = wanted - times[0] + 4 * ROUNDING;
    }
  }
}
