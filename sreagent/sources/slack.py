"""Slack: an alert read from its thread, and a reply posted there when a person asks for it."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qs, urlsplit

from sreagent.config import Config
from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.errors import UsageError
from sreagent.contracts.record import record
from sreagent.sources.errors import SourceError
from sreagent.sources.http import Http
from sreagent.sources.intake import parse_page
from sreagent.sources.intake.pasted import unlinked

API_URL = "https://slack.com/api"
PAGE_MESSAGES = 200
MAX_PAGES = 5
MAX_THREAD_CHARACTERS = 4000

_PERMALINK = re.compile(
    r"https://(?:[\w-]+\.)*slack\.com/archives/([A-Z0-9]+)/p(\d{10})(\d{6})/?(?:\?\S*)?", re.ASCII
)
_LINK = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
# Where a message, an attachment or a block keeps text, in the order in which Slack shows it.
_TEXT_KEYS = ("pretext", "title", "text", "value", "fields", "elements", "blocks", "attachments")
# Slack does not promise a bot token the threads of a channel, only its history.
_NOT_FOR_BOTS = ("not_allowed_token_type", "missing_scope")
_ADVICE = {
    "not_in_channel": "invite the app to the channel",
    "channel_not_found": "the token cannot see that channel; invite the app to it",
    "thread_not_found": "the message may have been deleted",
    "invalid_auth": "the token is wrong",
    "token_revoked": "get a new token",
    "token_expired": "get a new token",
    "not_authed": "name the token in slack.token_env",
}


@record
class _Link:
    channel: str
    message: str
    thread: str


def read_thread(config: Config, permalink: str) -> Page:
    """The thread's first message is the alert. What people wrote below it is its `thread` annotation."""
    link = _parse(permalink)
    messages, cut_short = _messages(_http(config), link)
    if not messages or not _text(messages[0]):
        raise UsageError("that Slack message has no text; paste the alert instead")
    replies = "\n".join(filter(None, map(_text, messages[1:])))[-MAX_THREAD_CHARACTERS:]
    notes = {"thread": f"{replies}\n{cut_short}".strip()} if replies or cut_short else {}
    posted = datetime.fromtimestamp(float(link.thread), UTC)
    first, *others = (
        replace(alert, starts_at=alert.starts_at or posted) for alert in _alerts(_text(messages[0]))
    )
    first = replace(first, annotations=first.annotations | notes)
    return Page((first, *others), "slack", permalink.strip())


def post_reply(config: Config, permalink: str, text: str) -> None:
    link = _parse(permalink)
    post_message(config, link.channel, text, link.thread)


def post_message(config: Config, channel: str, text: str, thread: str = "") -> str:
    """Returns the message's id. `text` is Slack markup, in which a cluster's text is already escaped."""
    quiet = {"parse": "none", "link_names": False, "unfurl_links": False, "unfurl_media": False}
    message = {"channel": channel, "text": text, **quiet} | ({"thread_ts": thread} if thread else {})
    answer = _checked(_http(config).request("POST", "/chat.postMessage", dict[str, Any], json=message))
    return str(answer.get("ts", ""))


def whoami(config: Config) -> str:
    answer = _checked(_http(config).request("POST", "/auth.test", dict[str, Any]))
    return f"{answer.get('user')} in {answer.get('team')}"


def _http(config: Config) -> Http:
    if config.slack is None:
        raise UsageError(
            "Slack is not set up; add `slack: {token_env: SLACK_TOKEN}` to config.yaml, or paste the alert"
        )
    return Http("Slack", replace(config.slack, url=config.slack.url or API_URL), config.pass_env)


def _parse(permalink: str) -> _Link:
    found = _PERMALINK.fullmatch(permalink.strip())
    if not found:
        raise UsageError("that is not a link to a Slack message; use Copy link on the message")
    message = f"{found[2]}.{found[3]}"
    thread = parse_qs(urlsplit(found[0]).query).get("thread_ts", [""])[0]
    return _Link(found[1], message, thread if re.fullmatch(r"\d{10}\.\d{6}", thread) else message)


def _checked(answer: dict[str, Any]) -> dict[str, Any]:
    """Slack reports most errors with status 200."""
    if answer.get("ok"):
        return answer
    error = str(answer.get("error"))
    advice = f"the token needs {answer['needed']}" if "needed" in answer else _ADVICE.get(error)
    raise SourceError(f"Slack says {error}" + (f": {advice}" if advice else ""))


def _messages(http: Http, link: _Link) -> tuple[list[dict[str, Any]], str]:
    """The first page holds the alert, so an error after it only shortens the thread."""
    messages: dict[str, dict[str, Any]] = {}
    query = {"channel": link.channel, "ts": link.thread, "limit": PAGE_MESSAGES}
    for _ in range(MAX_PAGES):
        try:
            page = http.get("/conversations.replies", dict[str, Any], query)
            if page.get("error") in _NOT_FOR_BOTS and not messages:
                return _root_alone(http, link), "(the replies were not read: that takes a user token)"
            _checked(page)
        except SourceError as error:
            if not messages:
                raise
            return list(messages.values()), f"(later replies were not read: {error})"
        messages |= {message.get("ts"): message for message in page.get("messages") or []}
        query["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
        if not query["cursor"]:
            return list(messages.values()), ""
    return list(messages.values()), "(later replies were not read)"


def _root_alone(http: Http, link: _Link) -> list[dict[str, Any]]:
    query = {"channel": link.channel, "latest": link.thread, "inclusive": "true", "limit": 1}
    page = _checked(http.get("/conversations.history", dict[str, Any], query))
    # If the message is gone, the one before it comes.
    return [message for message in page.get("messages") or [] if message.get("ts") == link.thread]


def _alerts(text: str) -> tuple[Alert, ...]:
    try:
        return parse_page(text, "the Slack message").alerts
    except UsageError:
        # A chat message that only looks like a document cannot be corrected by whoever reads it.
        return (Alert("", annotations={"summary": text[:MAX_THREAD_CHARACTERS]}),)


def _text(message: dict[str, Any]) -> str:
    # Blocks of rich text only repeat the message's `text`.
    blocks = [block for block in message.get("blocks") or [] if block.get("type") != "rich_text"]
    marked_up = "\n".join(dict.fromkeys(_pieces(message | {"blocks": blocks})))
    fallbacks = (one.get("fallback") or "" for one in message.get("attachments") or [])
    return html.unescape(_LINK.sub(unlinked, marked_up or "\n".join(fallbacks))).strip()


def _pieces(part: Any) -> Iterator[str]:
    if isinstance(part, str) and part:
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from _pieces(item)
    elif isinstance(part, dict) and part.get("title") and part.get("value"):
        yield f"{part['title']}: {part['value']}"
    elif isinstance(part, dict) and part.get("type") != "actions":
        yield from _pieces([part.get(key) for key in _TEXT_KEYS])
