"""Keeps of environment variables, arguments and config files only what is recognisably harmless.

No list of names catches every password. So a value stays if it reads as a host, a port, a number, a path
or plain words, and under a name that hints at a credential even plain words go.
"""

import functools
from collections.abc import Iterator
from enum import Enum, auto

from sreagent.policy.lazy_pattern import pattern
from sreagent.policy.secret_fields import Span
from sreagent.policy.secret_names import MASK, PASSWORD, TOKEN, is_secret, level_of, words_of


class _Name(Enum):
    """What a setting's name says about its value."""

    PLAIN = auto()
    # The value names a thing, so `db01` and a commit's hash are expected.
    IDENTIFIER = auto()
    CREDENTIAL = auto()
    HEADERS = auto()


_CREDENTIAL_WORD = pattern(
    r"\w*(?:auth|salt|pepper)|pw|pat|pin|psk|otp|totp|seed|mnemonic|key|keys|cred|login|logins|licen[sc]e"
    r"|passwords|tokens|bindpw|rootpw|sk|signature|userinfo"
)
_LOOKUP_KEY = pattern(
    r"cache|sort|partition|routing|primary|label|topology|hash|shard|group|message|lock|object"
)
_IDENTIFIER_WORD = pattern(
    r"(?:\w*(?:host|name|server|addr|address)|endpoint|url|uri|domain|namespace|service|cluster|node|broker|peer"
    r"|upstream|target|db|database|schema|table|index|topic|queue|bucket|group|user|role|arn|region|zone|project"
    r"|id|uid|version|tag|image|commit|sha|revision|release|build|branch|env|environment|profile|class|model"
    r"|path|dir|file|cipher|suite|algorithm|format|pattern|regex|expr|query|selector|label|level|rule|filter|mapping|metric|type|issuer|prefix)(?:e?s)?"
)

_ITEM = pattern(r"""(?:[^\s"'`<>,;&?\\|]|[,;&?|](?![\w.-]+=|[\s"'\\]|$))+""")
# Most values. Such a one is no login, no file format and no list of items.
_ONE_WORD = pattern(r"\w[\w.-]*")
_ASSIGNED = pattern(r"(?:[\w.-]{1,100}=(?!=|$))*+")
_TO_VALUE = pattern(r"""\\?["']?[ \t]*(?:[:=]|=>)[ \t]*\\?["']?|>""")
_BRACKETS = "()[]{}"
_VARIABLE = pattern(r"\$\{[\w.-]+(?:\}|:-?)|\$\(\w+\)|\$[A-Z_][A-Z\d_]*\b|%[-\d.]*[a-zA-Z]\b|\[REDACTED\]")
_HOST = r"(?:[a-z0-9_](?:[a-z0-9_.-]{0,250}[a-z0-9])?)"
_ADDRESS = pattern(
    rf"""(?x) (?<![\w.-]) (?: [a-z][a-z0-9+]{{0,20}}:// [\w.-]{{0,253}}
        | @?{_HOST}:\d{{2,5}}\b | (?:[\w.+-]{{1,64}}@)?{_HOST}\.(?:[a-z]{{2,12}})(?![\w!@#$%^&*-])
        | sha256:[0-9a-f]{{64}} | [0-9a-f]{{0,4}}(?::[0-9a-f]{{0,4}}){{2,7}}(?!\w) )"""
)
_ENDPOINT = pattern(rf"[a-z][a-z0-9+]*://\S*|{_HOST}:\d{{2,5}}")
_SWITCH = pattern(
    r"(?i)[01]|basic|bearer|digest|oauth2?|oidc|saml|ldap|jwt|rbac|m?tls|plain|md5|scram[\w-]*|trust|token|password"
    r"|anonymous|auto|default|mit|apache[\w.-]*"
)
_IDENTIFIER = pattern(r"[a-z0-9_.:/@,+*-]+|[A-Z0-9_.:,-]+|arn:\S+")
_RUN = pattern(r"[A-Za-z0-9]+")
# Words of the trade that hold a digit.
_TERM = pattern(
    r"(?i)(?:sha|md|crc|aes|rsa|[hre]s|utf|base|u?int|float|amd|arm|x|ipv|tlsv?|sslv|http|oauth|python|php|java"
    r"|jdk|iso|rfc|latin|mysql|pbkdf|argon|lz|resp|route)\d{1,5}(?:mb\d)?|log4j2?|slf4j|neo4j|r2dbc|c3p0|k[38]s|i18n"
    r"|ed25519|v\d+(?:(?:alpha|beta)\d*)?|(?-i:G1|S3|X(?:m[sxn]|ss)\d+[kKmMgG]?)"
)
_SHORT_MIX = pattern(r"[a-z]{1,4}\d{1,2}[a-z]?|[A-Z]{1,4}\d{1,2}|\d{1,2}[a-z]{1,6}|\d{1,20}|\d\dT\d\d|\d+Z")
_QUANTITY = pattern(
    r"(?i)(?:pt?)?(?:\d{1,12}(?:[nuµm]?s|sec|min|[hdwyrxb]|[kmgt]i?b?|px|e\d+))+|0x[0-9a-f]{1,8}"
)
# `worker01` and the random end of a pod's name, as parts of a longer name.
_NAME_PART = pattern(r"[a-z]+\d{1,3}|[b-df-hj-np-tv-z\d]{5,10}")
_CAMEL_PART = pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_UNPRONOUNCEABLE = pattern(r"(?i)[b-df-hj-np-tv-xz]{8}")
_PASSWORD_SYMBOL = pattern(
    r"[A-Za-z0-9](?:[!@#^]+|\$(?=[a-z]{0,40}[A-Z\d]))[A-Za-z0-9]|[A-Z\d][a-z\d]{0,40}[!#]{1,9}$"
)
_LOGIN = pattern(
    r"(?!(?:classpath|file|jdbc|env|unix|dns|optional|mem|tcp):)[A-Za-z][\w.-]*:"
    r"(?!(?i:trace|debug|info|warn|error|fatal|off|none)$)((?!\d+\b)[^\s:/$\[][^\s:]*)"
)
_HEADER_VALUE = pattern(r"(?:^|,) ?([\w-]+)[=:] ?(?:(?:Bearer|Basic)(?: |%20))?([^,]+)")
_PLAIN_HEADER = pattern(r"(?i)accept.*|content-.*|user-agent|host|origin|cache-control|x-forwarded-.*")
_CERTIFICATE = pattern(r"-----BEGIN (?:CERTIFICATE|PUBLIC KEY|X509 CRL)-----[\w\s+/=]*")

# Files in which only its place tells a password. The group is the secret.
_FILE_FORMATS = (
    # pgbouncer's userlist.txt
    ('" ', pattern(r'(?m)^[ \t]*"[^"\n]+"[ \t]+"([^\n]+?)"(?:[ \t]+"[^"\n]*")?[ \t\r]*$')),
    # A Redis ACL
    ("user ", pattern(r"(?<=[ \t])[>#](?<!\n[ \t]#)(?=\S)([^\s\"']+)(?=[^\n]{0,300}?(?: [~+&]| all|$|\n))")),
    ("sentinel ", pattern(r"sentinel auth-pass \S+ (\S+)")),
    # HAProxy
    ("password ", pattern(r"(?m)^[ \t]*user \S+ (?:groups \S+ )?(?:insecure-)?password (\S+)")),
    ("stats auth", pattern(r"stats auth [^\s:]+:(\S+)")),
    # JAAS
    ("user_", pattern(r"""\buser_[\w.-]+ ?= ?\\?"([^"\n]+?)\\?\"""")),
    # .pgpass
    (":", pattern(r"(?m)^[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[\w.*-]+:(\S+)")),
    # A directive with no `=`, as OpenLDAP, Mosquitto and msmtp have them.
    ("pw", pattern(r"(?m)^[ \t]*(?:bind|root)pw[ \t]+(\S+)")),
    ("password", pattern(r"(?m)^[ \t]*\w*password[ \t]+([^\s=:]\S*?);?[ \t\r]*$")),
)
_ACL_LINE = pattern(r"""(?:^|[\s"'])user \S+ (?:\S+ )*$""")


def doubtful_values(name: str, value: str) -> list[Span]:
    """The parts of a variable's or an argument's value that may not be kept. The name may be empty."""
    if "\n" in value.rstrip():
        return doubtful_in_file(value)
    return list(_in_one_line(name, value))


@functools.lru_cache(maxsize=32768)
def _in_one_line(name: str, value: str) -> list[Span]:
    """Pods, their ReplicaSets and their Deployment have the same settings, in reads of their own."""
    kind, whole = _kind_of(name), value.strip()
    if kind is _Name.CREDENTIAL and not _harmless_as_credential(whole):
        return [(0, len(value))]
    if kind is _Name.HEADERS:
        headers = _HEADER_VALUE.finditer(value)
        if found := [header.span(2) for header in headers if not _PLAIN_HEADER.fullmatch(header[1])]:
            return [(start, end) for start, end in found if is_secret(PASSWORD, value[start:end])]
    elif kind is not _Name.CREDENTIAL and _ONE_WORD.fullmatch(value):
        return list(_in_item(kind, value))
    login = _LOGIN.fullmatch(whole)
    if login and name and (kind is _Name.PLAIN or words_of(name)[-1] in ("user", "users")):
        return [(value.index(":") + 1, len(value))]
    spans = list(_in_known_formats(value))
    return [*spans, *_in_line(name, _blanked(value, spans) if spans else value)]


def doubtful_in_file(text: str) -> list[Span]:
    spans = list(_in_known_formats(text))
    text = _blanked(text, [*spans, *(public.span() for public in _CERTIFICATE.finditer(text))])
    at, name = 0, ""
    for line in text.split("\n"):
        # In a list of `name:` and `value:`, the line before says what the value is.
        field, _, rest = line.strip(" \t-").partition(":")
        field = field.strip('"')
        spans += [(at + start, at + end) for start, end in _in_line(name if field == "value" else "", line)]
        name = rest.strip(" \"',\r") if field == "name" else ""
        at += len(line) + 1
    return spans


def names_a_thing(name: str) -> bool:
    """Whether the setting's value is a host, a user, a database or the like, and so no secret."""
    return _kind_of(name) is _Name.IDENTIFIER


def _blanked(text: str, spans: list[Span]) -> str:
    """Without what is settled already, and with all else in its place."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], " " * (end - start)]
            done = end
    return "".join([*pieces, text[done:]])


def _in_known_formats(text: str) -> Iterator[Span]:
    for hint, shape in _FILE_FORMATS:
        for match in shape.finditer(text) if hint in text else ():
            start = match.start()
            if hint == "user " and not _ACL_LINE.search(
                text[max(0, start - 300) : start].rpartition("\n")[2]
            ):
                continue
            if is_secret(PASSWORD, match[1]):
                yield match.span(1)


@functools.lru_cache(maxsize=4096)
def _kind_of(name: str) -> _Name:
    words = words_of(name)
    if not words:
        return _Name.PLAIN
    last = words[-1]
    if level_of(name) >= TOKEN:
        return _Name.CREDENTIAL
    if last in ("header", "headers"):
        return _Name.HEADERS
    if last in ("key", "keys") and (
        len(words) == 1 or _LOOKUP_KEY.fullmatch(words[-2]) or not level_of(name)
    ):
        return _Name.PLAIN
    if _CREDENTIAL_WORD.fullmatch(last):
        return _Name.CREDENTIAL
    return _Name.IDENTIFIER if _IDENTIFIER_WORD.fullmatch(last) else _Name.PLAIN


@functools.lru_cache(maxsize=4096)
def _in_line(setting: str, line: str) -> tuple[Span, ...]:
    """Each item is judged under the name just before it, or else under the setting's own."""
    spans, before, before_end = [], "", 0
    for item in _ITEM.finditer(line):
        assigned = _ASSIGNED.match(item[0])
        names = assigned[0].split("=")[:-1] if assigned else []
        start = item.start() + (assigned.end() if assigned else 0)
        linked = before.startswith("--") or _TO_VALUE.fullmatch(line, before_end, item.start())
        name = names[-1] if names else before if linked and before != "value" else setting
        value = line[start : item.end()]
        if value.strip(":=") and not (value.startswith("--") and not names):
            kind = _kind_of(name)
            if kind is _Name.PLAIN and names_a_thing(before):
                # As in `server db01`.
                kind = _Name.IDENTIFIER if not names and "_" not in before else kind
            elif kind is _Name.CREDENTIAL and (value.endswith(":") or not (names or linked)):
                kind = _Name.PLAIN
            spans += [(start + left, start + right) for left, right in _in_item(kind, value)]
        if value.strip(":="):
            before = "" if names else value.rstrip(":=").lstrip(_BRACKETS)
            before_end = item.start() + len(item[0].rstrip(":="))
    return tuple(spans)


def _in_item(kind: _Name, item: str) -> Iterator[Span]:
    value = item if MASK in item else item.strip(_BRACKETS)
    start = item.find(value)
    if kind is _Name.CREDENTIAL and not _harmless_as_credential(item) and not _harmless_as_credential(value):
        yield start, start + len(value)
    elif "://" in value:
        # The host is the evidence, so only the steps of the path are judged.
        host = value.find("/", value.index("://") + 3)
        at = start + host
        for step in value[host:].replace("#", "/").split("/") if host > 0 else ():
            if not _is_harmless(step):
                yield at, at + len(step)
            at += len(step) + 1
    elif not (kind is _Name.IDENTIFIER and _IDENTIFIER.fullmatch(value)) and not _is_harmless(value):
        yield start, start + len(value)


def _harmless_as_credential(value: str) -> bool:
    return (
        MASK in value
        or (value.startswith("/") and value.islower() and _is_harmless(value))
        or not _RUN.search(value)
        or not is_secret(PASSWORD, value)
        or bool(
            _SWITCH.fullmatch(value) or _ENDPOINT.fullmatch(value) or value.startswith(("$(", "${", "{{"))
        )
    )


def _is_harmless(value: str) -> bool:
    if value.isalpha() or value.isdecimal():
        return _is_plain(value)
    rest = _ADDRESS.sub(" ", _VARIABLE.sub(" ", value))
    if _PASSWORD_SYMBOL.search(rest):
        return False
    runs = _RUN.findall(rest)
    in_name = len(runs) > 1 and rest.islower()
    return all(_is_plain(run) or (in_name and _NAME_PART.fullmatch(run)) for run in runs)


@functools.lru_cache(maxsize=4096)
def _is_plain(run: str) -> bool:
    """A word, words in camel case, a number or a quantity."""
    if not run.isascii():
        return True
    if not run.isalpha():
        if _SHORT_MIX.fullmatch(run) or _QUANTITY.fullmatch(run):
            return True
        run = _TERM.sub("", run)
        if run and not run.isalpha():
            return False
    parts = _CAMEL_PART.findall(run)
    scrambled = len(parts) > 3 and len(run) < 3 * len(parts)
    return not (scrambled or any(len(part) > 30 or _UNPRONOUNCEABLE.search(part) for part in parts))
