from contextlib import contextmanager

import pytest

from sreagent.config import Config, Endpoint
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.sources.slack import post_reply, read_thread
from tests.support.fake_services import FakeSlack, Reply, serving

ROOT = "1900000000.000200"
# As Alertmanager's Slack receiver posts it.
ALERT = {
    "ts": ROOT,
    "text": "",
    "attachments": [
        {
            "title": "[FIRING:1] PodCrashing",
            "text": "Labels:\n- alertname = PodCrashing\n- namespace = shop\n- pod = web-1",
        }
    ],
}


def thread(replies):
    return [
        ALERT,
        *({"ts": f"{1900000001 + number}.000000", "text": f"reply {number}"} for number in range(replies)),
    ]


@contextmanager
def slack(answer, token=FakeSlack.token):
    with serving(answer) as server:
        yield Config(slack=Endpoint(server.url, token_command=("echo", token)))


def read(fake, permalink="", token=FakeSlack.token):
    with slack(fake, token) as config:
        return read_thread(config, permalink or fake.permalink)


def test_an_enterprise_link_with_a_query_and_a_line_end():
    link = f"https://a.enterprise.slack.com/archives/C0ALERTS/p1900000001000000?thread_ts={ROOT}&cid=C1\n"
    assert read(FakeSlack(thread(1)), link).alerts[0].name == "PodCrashing"


@pytest.mark.parametrize(
    "link",
    [
        "https://example.slack.com.example.org/archives/C1/p1900000000000200",
        "https://example.slack.com/archives/C0ALERTS",
    ],
)
def test_only_a_link_to_a_message_is_read(link):
    with pytest.raises(UsageError, match="not a link to a Slack message"):
        read(FakeSlack(thread(0)), link)


def test_the_root_is_the_alert_and_every_page_of_replies_is_read():
    fake = FakeSlack(thread(40))
    page = read(fake)
    [alert] = page.alerts
    assert (page.origin, page.permalink) == ("slack", fake.permalink)
    assert (alert.name, alert.labels["namespace"], alert.starts_at.year) == ("PodCrashing", "shop", 2030)
    assert alert.annotations["thread"].splitlines() == [f"reply {number}" for number in range(40)]


def test_blocks_links_and_escapes_become_plain_text():
    section = {
        "type": "section",
        "text": {"type": "mrkdwn", "text": "<https://example.com|checkout> p95 &gt; 2s"},
    }
    buttons = {"type": "actions", "elements": [{"text": {"text": "Acknowledge"}}]}
    assert (
        read(FakeSlack([{"ts": ROOT, "blocks": [section, buttons]}])).alerts[0].summary == "checkout p95 > 2s"
    )


def test_a_link_to_a_reply_reads_and_answers_its_thread():
    fake = FakeSlack(thread(1))
    link = f"https://example.slack.com/archives/C0ALERTS/p1900000001000000?thread_ts={ROOT}&cid=C0ALERTS"
    assert read(fake, link).title == "PodCrashing"
    assert fake.posted == []
    with slack(fake) as config:
        post_reply(config, link, "web is out of memory")
    [posted] = fake.posted
    assert (posted["thread_ts"], posted["text"], posted["link_names"]) == (
        ROOT,
        "web is out of memory",
        False,
    )


def test_a_short_rate_limit_is_waited_out_and_the_reply_is_posted_once():
    fake = FakeSlack(thread(0))
    answers = iter([lambda _: Reply({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": "0"}), fake])
    with slack(lambda request: next(answers)(request)) as config:
        post_reply(config, fake.permalink, "hello")
    assert len(fake.posted) == 1


def test_a_long_rate_limit_only_shortens_the_thread():
    fake = FakeSlack(thread(40))
    answers = iter([fake, lambda _: Reply("", 429, {"Retry-After": "60"})])
    notes = read(lambda request: next(answers)(request), fake.permalink).alerts[0].annotations["thread"]
    assert "reply 14\n(later replies were not read: Slack is rate limiting" in notes


def test_errors_say_what_to_do():
    fake = FakeSlack(thread(0), may_post=False)
    with pytest.raises(SreagentError, match="the token is wrong"):
        read(fake, token="other")
    with pytest.raises(SreagentError, match="invite the app"):
        read(fake, fake.permalink.replace("C0ALERTS", "C0OTHER"))
    with slack(fake) as config, pytest.raises(SreagentError, match="the token needs chat:write"):
        post_reply(config, fake.permalink, "hello")
    with pytest.raises(UsageError, match="Slack is not set up"):
        read_thread(Config(), fake.permalink)
    with pytest.raises(UsageError, match="has no text"):
        read(FakeSlack([{"ts": ROOT, "text": ""}]))


def test_the_rules_query_survives_its_link_and_a_fallback_is_text_too():
    text = "[FIRING:1] ApiDown\nSource: <http://prometheus/graph?g0.expr=up+%3D%3D+0&amp;g0.tab=1|graph>"
    assert read(FakeSlack([{"ts": ROOT, "text": text}])).alerts[0].expression == "up == 0"
    assert read(FakeSlack([{"ts": ROOT, "attachments": [{"fallback": "ApiDown"}]}])).title == "ApiDown"


def test_a_token_that_may_not_read_threads_still_gets_the_alert():
    def answer(request):
        if request.path == "/conversations.history":
            return Reply({"ok": True, "messages": [ALERT]})
        return Reply({"ok": False, "error": "not_allowed_token_type"})

    link = FakeSlack([ALERT]).permalink
    [alert] = read(answer, link).alerts
    assert alert.name == "PodCrashing" and "replies were not read" in alert.annotations["thread"]
    with pytest.raises(UsageError, match="has no text"):
        read(answer, link[:-1] + "9")
