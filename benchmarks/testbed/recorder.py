"""A recorder in miniature: tiny videos whose pictures show their own numbers."""

from fractions import Fraction

import av
import numpy as np

SIZE = (128, 32)


def picture(number):
    """A picture that shows its number in binary, which survives compression."""
    bits = np.unpackbits(np.array([number], ">u2").view(np.uint8)) * 255
    return np.broadcast_to(np.repeat(bits, 8)[None, :, None], (*SIZE[::-1], 3)).copy()


def numbers_in(pictures):
    """Read the number back from each picture; None stays None."""
    return [
        None if one is None else int(np.packbits(one[16, 4::8, 0] > 128).view(">u2")[0])
        for one in pictures
    ]


def record(path, numbers, ticks=None, *, fps=25, codec="libx264", tags=None, **muxing):
    """Write the pictures of `numbers`, at `ticks` frames from time 0 or else one after another."""
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = {".264": "h264", ".265": "hevc"}.get(path.suffix)
    with av.open(path.absolute(), "w", kind, container_options=muxing) as container:
        container.metadata.update(tags or {})
        coding = {"g": "8", "bf": "2", "b_strategy": "0", "sc_threshold": "0", "threads": "1"}
        stream = container.add_stream(codec, fps, coding if codec == "libx264" else {})
        stream.codec_context.width, stream.codec_context.height = SIZE
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number, tick in zip(numbers, ticks or range(len(numbers)), strict=True):
            frame = av.VideoFrame.from_ndarray(picture(number), "rgb24")
            frame.pts, frame.time_base = tick, 1 / Fraction(fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_scene(folder, *sources, top=""):
    """Write a scene of cameras c1, c2 and so on. A source may have more keys after a newline."""
    lens = "K = [[90, 0, 64], [0, 90, 16], [0, 0, 1]], rvec = [2, 0, 0], t = [0, 1, 6]"
    text = f"{top}\narea = [[-2, -2], [2, -2], [2, 2], [-2, 2]]\n"
    for number, source in enumerate(sources, 1):
        path, _, keys = source.partition("\n")
        text += f'[[camera]]\nname = "c{number}"\nsource = "{path}"\n{keys}\n'
        text += f"calibration = {{ {lens} }}\n"
    (folder / "scene.toml").write_text(text)
    return folder / "scene.toml"
