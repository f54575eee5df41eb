"""Fixtures for tests of the edge and the studio."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.edge import RunningEdge

ROLES = {
    "viewer": ["--role", "viewer"],
    "reader": ["--role", "viewer", "--content", "--governance"],
    "operator": ["--role", "operator"],
    "keeper": ["--role", "operator", "--content"],
    "admin": ["--role", "admin"],
    "chief": ["--role", "admin", "--content"],
}


def add_users(greenroom):
    tokens = {name: greenroom.json("user", "add", name, *ROLES[name])["token"] for name in ROLES}
    return {**tokens, "sender": greenroom.json("token", "add", "--traces-only")["token"]}


@pytest.fixture
def tokens(greenroom):
    """By name: a user of each role with and without `content`, and a `sender` of traces."""
    return add_users(greenroom)


@pytest.fixture
def edge(greenroom):
    """Serves the folder that the `greenroom` fixture works in."""
    with RunningEdge(greenroom.folder) as running:
        yield running


@pytest.fixture(scope="module")  # while it is open, its thread cannot call `asyncio.run`
def browser():
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        reason = "needs Chromium on the PATH, or its path in CHROMIUM"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=executable)
        yield launched
        launched.close()


@pytest.fixture
def page(browser, edge):
    """A tab that is signed in as the owner. A script's error or a refused style fails the test."""
    context = browser.new_context(base_url=edge.url, viewport={"width": 1280, "height": 900})
    tab = context.new_page()
    faults = []
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    tab.goto(edge.link)
    yield tab
    context.close()
    assert faults == []
