"""The server of the pages that write files."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from pydantic import BaseModel

from footfall.errors import FootfallError
from footfall.service.local import action, page_routes, serving


class Number(BaseModel):
    value: float


def halve(asked):
    if asked.value < 0:
        raise FootfallError("is negative")
    return {"halves": np.array([asked.value / 2, np.nan])}


@pytest.fixture(scope="module")
def address():
    routes = [action("halve", Number, halve), *page_routes("footfall.service.edit")]
    with serving(routes, largest=100) as address:
        yield urlsplit(address)


def ask(address, path, body=None, **headers):
    connection = HTTPConnection(address.netloc, timeout=20)
    connection.request("POST" if body else "GET", path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode(), response.headers


def test_actions_answer_in_json_and_refusals_in_words(address):
    path = f"{address.path}halve"
    assert json.loads(ask(address, path, '{"value": 3}')[1]) == {"halves": [1.5, None]}
    assert json.loads(ask(address, path, '{"value": -3}')[1]) == {"error": "is negative"}
    assert ask(address, path, '{"value": "three"}')[0] == 400
    assert ask(address, path, '{"value": 3}' + " " * 100)[0] == 413


def test_a_page_has_the_shared_modules_and_may_load_nothing_remote(address):
    _, text, headers = ask(address, address.path)
    assert "importmap" in text
    assert headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert "export" in ask(address, f"{address.path}shared/basics.js")[1]
    assert ask(address, f"{address.path}shared/../page.py")[0] == 404


def test_only_its_own_page_is_answered(address):
    path, body = f"{address.path}halve", '{"value": 3}'
    assert address.hostname == "127.0.0.1"
    assert ask(address, path, body, Origin=f"http://{address.netloc}")[0] == 200
    assert ask(address, path, body, Origin="http://127.0.0.1:1")[0] == 403
    assert ask(address, path, body, Origin="null")[0] == 403
    assert ask(address, path, body, Host="elsewhere.example")[0] == 400
    assert {ask(address, other, body)[0] for other in ("/", "/halve", "/%C3%A9/halve")} == {404}


def test_a_port_that_is_taken(address):
    with pytest.raises(FootfallError, match="cannot serve"), serving([], address.port):
        pass
