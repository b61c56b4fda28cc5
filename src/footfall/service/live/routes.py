"""The service's addresses."""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from http import HTTPStatus

import cv2
import numpy as np
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from footfall.errors import FileError
from footfall.scene import Scene
from footfall.service.live.counter import LiveCounter
from footfall.service.live.metrics import Metrics
from footfall.service.live.past import Past
from footfall.service.live.status import Json
from footfall.service.live.stream import EventStream
from footfall.service.local import page_routes
from footfall.viz.data import floor_data, mark_shapes, view_data
from footfall.viz.site import Site

type Pictures = Callable[[str], np.ndarray | None]
"""Returns the latest RGB picture of the camera of a name, if it has one."""
_READERS = 2
"""Requests that may read the store or make a picture at once. The others wait their turn."""


def routes(
    counter: LiveCounter, stream: EventStream, title: str, pictures: Pictures | None
) -> list[BaseRoute]:
    """Return the page, the API and the metrics. None of them changes anything."""
    turn, metrics = asyncio.Semaphore(_READERS), Metrics(counter, stream)
    floor = lru_cache(maxsize=1)(_floor)

    def slow(answer: Callable[[Request], Response]) -> Callable:
        async def in_turn(request: Request) -> Response:
            try:
                async with turn:
                    return await run_in_threadpool(answer, request)
            except FileError as error:
                return _error(f"{error.path.name} {error.cause}", HTTPStatus.SERVICE_UNAVAILABLE)
            except (ValueError, OverflowError) as error:
                return _error(str(error), HTTPStatus.BAD_REQUEST)

        return in_turn

    def past(read: Callable[[Past], Json | str]) -> Callable:
        def answer(request: Request) -> Response:
            with counter.ledger.reading() as store:
                found = read(Past(counter, store, dict(request.query_params)))
            if not isinstance(found, str):
                return JSONResponse(found)
            saved = {"Content-Disposition": "attachment"}
            return Response(found, headers=saved, media_type="text/csv")

        return slow(answer)

    def present(part: str) -> Callable:
        async def answer(_: Request) -> Response:
            return JSONResponse(getattr(counter.status, part))

        return answer

    async def counts(request: Request) -> Response:
        return await (past(Past.counts) if request.query_params else present("counts"))(request)

    def site(_: Request) -> Response:
        limits = {z.name: z.model_dump(exclude={"name", "polygon"}) for z in counter.marks.zones}
        facts = {"title": title, "pictures": pictures is not None, "limits": limits}
        return JSONResponse(facts | {"drawing": counter.scene and floor(counter.scene)})

    def picture(request: Request) -> Response:
        if pictures is None:
            return _error("pictures are shown only with --pictures", HTTPStatus.FORBIDDEN)
        if (found := pictures(request.query_params.get("camera", ""))) is None:
            return _error("that camera has no picture", HTTPStatus.NOT_FOUND)
        encoded = cv2.imencode(".jpg", found[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 80))[1]
        return Response(encoded.tobytes(), media_type="image/jpeg")

    def scrape(_: Request) -> Response:
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return [
        *page_routes("footfall.service.live"),
        Route("/metrics", scrape),
        Route("/api/counts", counts),
        *(Route(f"/api/{part}", present(part)) for part in ("health", "now", "positions")),
        Route("/api/history", past(Past.history)),
        Route("/api/history.csv", past(Past.history_csv)),
        Route("/api/events", past(Past.events)),
        Route("/api/events.csv", past(Past.events_csv)),
        Route("/api/faults.csv", past(Past.faults_csv)),
        Route("/api/stream", stream, methods=["GET"]),
        Route("/api/site", slow(site)),
        Route("/api/picture", slow(picture)),
    ]


def _floor(scene: Scene) -> Json:
    site = Site.of(scene)
    views = [{key: view_data(site, view)[key] for key in ("name", "stand")} for view in site.views]
    return {
        "floor": floor_data(site),
        "marks": mark_shapes(site),
        "views": views,
        "shape": site.shape,
    }


def _error(cause: str, status: HTTPStatus) -> Response:
    return JSONResponse({"error": cause}, status)
