"""Using the page of `footfall edit` from Playwright."""

import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import numpy as np

SPOT = """([id, point, inPixels]) => {
  const board = footfall.boards.find((board) => board.id === id);
  const [x, y] = (inPixels ? board.pixels : board.space()).project(point);
  const { left, top } = board.pen.canvas.getBoundingClientRect();
  return [left + x, top + y];
}"""
SETTLED = "() => window.footfall?.site.settled"


@contextmanager
def served(job, *arguments):
    """Run `edit` or `calibrate` in a thread, and yield its page's address."""
    addresses = queue.Queue()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(job, *arguments, ready=addresses.put)
        running.add_done_callback(lambda _: addresses.put(None))
        address = addresses.get() or running.result()
        try:
            yield address
        finally:
            with suppress(OSError):  # It may have closed itself.
                urlopen(f"{address}close", b"{}").close()
        running.result()


def settle(page):
    """Wait until the page has all its answers, and has drawn them."""
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    page.wait_for_function(SETTLED, timeout=120_000)


def spot(page, board, point, in_pixels=False):
    """Return where on the page a board shows a place in metres, or a pixel of its picture."""
    settle(page)
    return page.evaluate(SPOT, [board, np.asarray(point).tolist(), in_pixels])


def click(page, board, *points, in_pixels=False):
    for point in points:
        page.mouse.click(*spot(page, board, point, in_pixels))
    settle(page)
