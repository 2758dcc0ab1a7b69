"""Decides which form an input has."""

import json
from typing import BinaryIO

from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.errors import UsageError
from sreagent.sources.intake.alertmanager import alert_from_api

MAX_PAGE_BYTES = 4 * 2**20


def read_page(stream: BinaryIO, origin: str) -> Page:
    return parse_page(stream.read(MAX_PAGE_BYTES).decode("utf-8-sig"), origin)


def parse_page(text: str, origin: str) -> Page:
    if not text.lstrip().startswith(("{", "[")):
        return Page((Alert("", annotations={"summary": text.strip()}),), "text")
    try:
        data = json.loads(text)
    except ValueError as error:
        raise UsageError(f"{origin}: not valid JSON ({error})") from None
    items = data if isinstance(data, list) else data.get("alerts", [data])
    return Page(tuple(alert_from_api(item) for item in items), "alertmanager")
