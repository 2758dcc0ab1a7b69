"""When the trouble began, as far as the page tells."""

from datetime import datetime, timedelta

from sreagent.analysis.view import View


def onset(view: View) -> datetime:
    """When the first alert fired, or now for a page that does not say."""
    return min(view.now, view.page.began or view.now)


def minutes(view: View, threshold: str) -> timedelta:
    return timedelta(minutes=view.thresholds[threshold])
