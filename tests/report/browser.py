"""A page as a real browser reads it."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --dump-dom"""


class Document(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.links, self.texts, self.attributes = [], [], {}, []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.append(dict(attributes))
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.texts.setdefault(self.tags[-1] if self.tags else "", []).append(data)


def opened(page, profile, fragment=""):
    browser = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if browser is None:
        pytest.skip("Chromium is not on PATH")
    command = [browser, *FLAGS.split(), f"--user-data-dir={profile}", page.as_uri() + fragment]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=True)
    return Document(shown.stdout)
