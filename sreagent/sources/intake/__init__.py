"""Alerts in every form that people and systems hand over, read into one Page."""

from sreagent.sources.intake.alertmanager import alert_from_api, alert_to_api, page_to_webhook
from sreagent.sources.intake.reader import MAX_PAGE_BYTES, parse_page, read_page

__all__ = ["MAX_PAGE_BYTES", "alert_from_api", "alert_to_api", "page_to_webhook", "parse_page", "read_page"]
