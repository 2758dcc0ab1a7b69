"""Whether a name suggests a secret, and whether its value looks like one.

Diagnosis runs on redacted data, so `secretName`, `token_ttl` and `using password: YES` matter as much
as `DB_PASSWORD` does.
"""

import binascii
import functools
from collections.abc import Iterable

from sreagent.policy.lazy_pattern import pattern

MASK = "[REDACTED]"

# How far a name alone condemns its value. Plain numbers, since hooks import this and enum is slow to load.
HARMLESS = 0
# Only a value that looks random: `key`, `tokens`, `TOKEN_GITHUB`.
SUSPECT = 1
# Any value but a count, an address or the words of an error: `token`, `client_secret`.
TOKEN = 2
# Any value at all.
PASSWORD = 3

_WORDS = pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\x00-\x7f]+")
_PASSWORD_WORD = pattern(
    r"\w*(?:passw(?:or)?d|passphrase|passcode|pwd|密码|口令)|masterauth"
    r"|(?:require|pg|store|key|db|ssh|root|admin|user)pass|(?:db|bind|root|admin)?pw"
)
_TOKEN_WORD = pattern(
    r"\w*(?:token|secret|credentials?|cookie|authorization|sessionid|sessid|令牌|密钥|秘钥)|creds|bearer"
    r"|(?:redis|rediscli)auth|(?:github|gh|gitlab|git|azure|ado|devops)pat"
)
_SUSPECT_WORD = pattern(r"\w*(?:keys?|tokens|secrets|passwords|cookies)|pass|auth|sig|signature")
_SECRET_KEY = pattern(
    r"(?:api|access|secret|private|priv|signing|sign|encryption|encrypt|master|licen[sc]e|app|application|auth"
    r"|client|account|shared|session|hmac|jwt|aes|ssh|admin|subscription|unseal|integration)keys?(?:base)?$"
)
# Endings that change nothing: PASSWORD_B64 is still a password.
_FORMS = frozenset(
    ("value", "data", "b", "base", "hash", "hex", "plain", "raw", "string", "str", "text", "enc")
)
# Endings that turn it into something about the secret.
_ABOUT = pattern(
    r"(?:name|namespace|ref|file|path|dir|url|uri|endpoint|host|port|addr|address|user|username|id|uid|arn|type"
    r"|mode|method|policy|provider|plugin|class|version|ttl|timeout|second|expiry|expiration|length|size|count"
    r"|enabled|required|header|prefix|env|service|server|encoder|encryption|algorithm|issuer|error|image)s?"
)
_REFERENCE = pattern(
    r"existing|checksum|public|automount|(?:pull|tls|cert|certificate|ca|missing)secret$|(?:page|continue)token$"
    r"|^(?:old)pwd$|^nopasswd$|(?:proxy|cgi|wsgi|grpc|by)pass$"
)

_PLAIN_NAME = pattern(r"[A-Za-z]+(?:[._-][A-Za-z]+)*|[a-z][a-z0-9]*(?:-[a-z0-9]+)+")
# What else stands beside a password among a Secret's keys or a form's fields.
_KEY_NAME = pattern(r"database|db|dsn|login|email|hostname|crt|pem|conf|json|ya?ml")

# The random end of a pod's name can spell `pwd`.
_POD_NAME = pattern(r"\w-[b-df-hj-np-tv-z\d]{5}$")
# Any id can end in these two letters.
_PW_AS_WORD = pattern(r"(?:^|[_.-])(?i:pw)(?:$|_)|^[a-z]+Pw$")

_NOT_A_VALUE = pattern(
    r"""(?x) \[?REDACTED.* | \*+ | <[a-z][a-z '][^<>]*> | \{\{.*\}\}
    | \$\{[\w.-]+\} | \$\([\w.-]+\) | \$[A-Z][A-Z_\d]*
    | \$\((?:cat|<).* | %[svq] | \? | ~ | -
    | (?:file:)?(?:/(?:etc|var|run|mnt|opt|home|root|tmp|usr|app|srv|data|vault|conf|secret|cert)[a-z]*|\.|~)
      (?:/[\w.-]+)*/?
    | (?i: true|false|yes|no|on|off|null|nil|none|undefined|empty|unset|enabled|disabled|required|optional
         | missing|invalid|incorrect|wrong|expired|denied|forbidden|unauthorized|failed|ok|eof )\.?"""
)
_NOT_A_TOKEN = pattern(
    r"\d{1,5}(?:ms|[smhd]|/\d+)?|[a-z0-9.-]+:\d{2,5}|[a-z]+://\S*|(?i:basic|bearer|oauth2?|oidc|ldap|jwt|rbac)"
)
ERROR_NAME = pattern(
    r"(?:[a-z]\w*\.|[A-Z][A-Za-z]*(?:\.|::))*(?:[A-Z]+[a-z]+)+"
    r"(?:Exception|Error|Denied|NotFound|Failure|Failed|Forbidden|Expired|Unavailable|Exceeded|Timeout)[:.,]?"
    r"|(?:Invalid|NoSuch|Expired|Unauthorized|Unrecognized)(?:[A-Z][a-z]+)+[:.,]?"
    r"|(?:E(?:NOENT|ACCES|PERM|CONN[A-Z]+|TIMEDOUT|NOTFOUND)|[A-Z_]+_(?:DENIED|FOUND|EXCEEDED|ERROR))[:.,]?"
)
_RANDOM_RUN = pattern(r"[A-Za-z0-9+]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ONE_TOKEN = pattern(r"[\w+/=.~%-]{16,}")
_LOGIN = pattern(r"(?a)[\w.@$-]{2,}:[!-~]{2,}")
_DIGIT = pattern(r"\d")
_SCHEME = pattern(r"(?i)(?:bearer|basic|digest|negotiate|ntlm|token|api-?key|oauth|aws4-[\w-]+) +(?=\S)")

# Programs whose one-letter option takes a password.
_SHORT_OPTIONS = {
    "-p": pattern(
        r"\b(?:mysql|mariadb|mongo|sshpass|cqlsh|htpasswd|(?:docker|podman|registry|oc|az)\W+login)"
    ),
    "-P": pattern(r"\b(?:sqlcmd|mosquitto_[ps]ub)"),
    "-a": pattern(r"\b(?:redis|valkey|keydb)-(?:cli|benchmark)"),
    "-w": pattern(r"\bldap(?:search|add|modify|whoami)"),
    "-u": pattern(r"\bcurl\b"),
    "--user": pattern(r"\b(?:curl|etcdctl)\b"),
}


def with_masks(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]]) if pieces else text


def words_of(name: str) -> list[str]:
    words = [word.lower() for word in _WORDS.findall(name.rpartition("/")[2][-100:])]
    while len(words) > 1 and words[-1] in _FORMS:
        words.pop()
    return words


@functools.lru_cache(maxsize=8192)
def level_of(name: str) -> int:
    words = words_of(name)
    joined = "".join(words)
    if not words or _REFERENCE.search(joined) or _POD_NAME.search(name):
        return HARMLESS
    if words[-1] == "pw" and not _PW_AS_WORD.search(name):
        return HARMLESS
    if _PASSWORD_WORD.fullmatch(words[-1]) or joined.endswith("password") or words[1:][-1:] == ["pass"]:
        return PASSWORD
    if _TOKEN_WORD.fullmatch("".join(words[-2:])) or _TOKEN_WORD.fullmatch(words[-1]):
        return TOKEN
    if _SECRET_KEY.search(joined) or joined == "pass":
        return TOKEN
    if _ABOUT.fullmatch(words[-1]):
        return HARMLESS
    return _level_of_inner_words(words, shouted=name.isupper())


def _level_of_inner_words(words: list[str], shouted: bool) -> int:
    """DB_PASSWORD_PROD holds a password; PasswordAuthenticationFilter is a class."""
    named = any(_PASSWORD_WORD.fullmatch(word) for word in words) or any(
        _SECRET_KEY.search("".join(words[:end])) for end in range(1, len(words))
    )
    if named and shouted and words[-1] != "key":
        return TOKEN
    suspect = named or _SUSPECT_WORD.fullmatch(words[-1]) or any(map(_TOKEN_WORD.fullmatch, words))
    return SUSPECT if suspect else HARMLESS


def is_secret(level: int, value: str) -> bool:
    value = value.strip()
    if not value or _NOT_A_VALUE.fullmatch(value):
        return False
    if level == TOKEN:
        return not (_NOT_A_TOKEN.fullmatch(value) or ERROR_NAME.fullmatch(value))
    return level == PASSWORD or (level == SUSPECT and (looks_random(value) or _is_login(value)))


def is_pair(level: int, second: str) -> bool:
    """Tells `["password", "letmein"]` from a list of two keys or services, as `["password", "user"]` is."""
    if not _PLAIN_NAME.fullmatch(second) or looks_random(second):
        return True
    last = _WORDS.findall(second)[-1].lower()
    return level == PASSWORD and not (level_of(second) or _ABOUT.fullmatch(last) or _KEY_NAME.fullmatch(last))


def _is_login(value: str) -> bool:
    """`user:password` in base64, as registries and HTTP basic authentication take it."""
    try:
        return bool(_LOGIN.fullmatch(binascii.a2b_base64(value, strict_mode=True).decode()))
    except ValueError:
        return False


def looks_random(value: str) -> bool:
    if not _ONE_TOKEN.fullmatch(value):
        return False
    return any(_DIGIT.search(run) and not run.isdigit() for run in _RANDOM_RUN.findall(value))


def after_scheme(text: str, start: int = 0) -> int:
    """Where the credential starts in `Bearer abc`: the scheme is worth keeping."""
    scheme = _SCHEME.match(text, start)
    return scheme.end() if scheme else start


def takes_password(option: str, command: str) -> bool:
    program = _SHORT_OPTIONS.get(option)
    return bool(program and program.search(command))
