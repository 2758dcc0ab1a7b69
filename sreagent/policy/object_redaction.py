"""Masks the secrets in JSON-like data, where a key or a place in an object can give one away."""

import functools
from collections.abc import Callable
from typing import Any

from sreagent.policy.lazy_pattern import pattern
from sreagent.policy.secret_names import (
    HARMLESS,
    MASK,
    PASSWORD,
    SUSPECT,
    after_scheme,
    is_pair,
    is_secret,
    level_of,
)
from sreagent.policy.secret_shapes import option_secret
from sreagent.policy.setting_values import doubtful_values, names_a_thing
from sreagent.policy.text_redaction import cut_out, is_clean, redacted

_PLAIN_NAME = pattern(r"[a-z.-]+")
_ONE_NAME = pattern(r"\w[\w.-]{0,60}")
# kubectl, kapp, Rancher and operators keep the whole object again in an annotation, escaped or packed.
_COPY_OF_OBJECT = pattern(r"last-applied(?:-config\w*|-spec)?$|k14s\.io/original$|cattle\.io/applied$")
_OPTION = pattern(r"--?[A-Za-z][A-Za-z_.-]*|--[a-z][a-z0-9_.-]*")
_FILE_NAME = pattern(r".*\.(?:ya?ml|json|toml|ini|conf|cfg|cnf|xml|properties|env|txt|sh|py|js|sql|acl|csv)")
_REDIS_LOGIN = pattern(r"(?im)^(?:hello \d )?auth (?:\S+ )?(\S+)")
# Beside a masked variable, so that a release which changes only that value still shows a change.
_TAG = "valueTag"


class Walk:
    """One pass over one value. The objects of a list share most of their strings, so each is read once."""

    def __init__(self, tag: Callable[[str], str] | None = None) -> None:
        self._tag = tag
        self._clean: set[str] = set()
        self._changed: dict[str, str] = {}
        self._plain_keys: set[object] = set()
        self._settings: dict[tuple[str, str], str] = {}
        # By a container's name: the variables that it had last, as read and as masked.
        self._environments: dict[str, tuple[Any, Any]] = {}
        # What was masked, and the names of the objects, images, hosts and users beside it.
        self.found: set[str] = set()
        self.names: set[str] = set()

    @property
    def strings(self) -> list[str]:
        return [*self._clean, *self._changed.values()]

    def any(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self._mapping(value)
        if isinstance(value, str):
            return value if value in self._clean else self._text(value)
        if isinstance(value, list):
            return self._sequence(value)
        if isinstance(value, tuple):
            return tuple(self._sequence(list(value)))
        return with_fields(value, self._mapping) if hasattr(value, "__dataclass_fields__") else value

    def _text(self, text: str) -> str:
        result = self._changed.get(text) or (text if is_clean(text) else redacted(text, self.found))
        if result == text:
            self._clean.add(text)
        else:
            self._changed[text] = result
        return result

    def _mapping(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        result, clean = mapping.copy(), self._clean
        # The hot loop: the common types are dispatched here, to save a call for each.
        for key, item in mapping.items():
            kind = type(item)
            if kind is str:
                if item not in clean:
                    result[key] = self._text(item)
            elif kind is dict:
                if key == "annotations":
                    item = {name: note for name, note in item.items() if not _is_copy_of_object(name)}
                result[key] = self._mapping(item)
            elif kind is list:
                result[key] = self._sequence(item)
            elif kind is not int:
                result[key] = self.any(item)
        if not self._plain_keys.issuperset(mapping):
            for key in mapping.keys() - self._plain_keys:
                self._read_key(key, mapping, result)
        return result

    def _read_key(self, key: object, source: dict[Any, Any], result: dict[Any, Any]) -> None:
        """Applies what a key says about its value, and remembers the keys that say nothing."""
        if not isinstance(key, str):
            return
        if read := _TELLING_KEYS.get(key):
            read(self, key, source, result)
        elif level := level_of(key):
            # An ExternalSecret's `secretKey` is the name of a key.
            result[key] = result[key] if "remoteRef" in source else self._masked(level, result[key])
        elif (masked := self._text(key)) != key:
            result[masked] = result.pop(key)
        else:
            self._plain_keys.add(key)

    def _sequence(self, items: list[Any]) -> list[Any]:
        result = [self._item(item) if type(item) is dict else self.any(item) for item in items]
        if len(result) < 2 or not isinstance(name := result[0], str):
            return result
        level = level_of(name) if len(result) == 2 and _ONE_NAME.fullmatch(name) else HARMLESS
        if level and is_pair(level, str(result[1])):
            return [name, self._masked(level, result[1])]
        return self._options(result, name)

    def _item(self, item: dict[Any, Any]) -> dict[Any, Any]:
        """A shorter way for variables with harmless names, which are most of a list of pods."""
        name, value = item.get("name"), item.get("value")
        if type(value) is not str or type(name) is not str or len(item) > 2 or level_of(name):
            return self._container(name, item) if "env" in item and type(name) is str else self._mapping(item)
        clean = self._clean
        return {
            **item,
            "name": name if name in clean else self._text(name),
            "value": value if value in clean else self._text(value),
        }

    def _container(self, name: str, container: dict[Any, Any]) -> dict[Any, Any]:
        """Replicas follow each other in a list, with the same variables."""
        last = self._environments.get(name)
        if last and last[0] == container["env"]:
            return self._mapping(container | {"env": []}) | {"env": last[1]}
        result = self._mapping(container)
        self._environments[name] = container["env"], result["env"]
        return result

    def _masked(self, level: int, value: Any) -> Any:
        if not level or isinstance(value, bool):
            return value
        if isinstance(value, list):
            # Under a service called `token`, a list of plain names is the services that it calls.
            return [item if _PLAIN_NAME.fullmatch(str(item)) else self._masked(level, item) for item in value]
        if not isinstance(value, str | int):
            return value
        text = str(value)
        start = 0 if level == PASSWORD else after_scheme(text)
        return self._from(start, text) if is_secret(level, text[start:]) else value

    def _from(self, start: int, text: str) -> str:
        return cut_out(text, [(start, len(text))], self.found)

    def _options(self, words: list[Any], command: str) -> list[Any]:
        result = list(words)
        for index, word in enumerate(words):
            if not isinstance(word, str) or not word.startswith("-"):
                continue
            if word[2:] and word[1] != "-" and option_secret(word[:2], word[2:], command, attached=True) == 0:
                result[index] = self._from(2, word)
            value = words[index + 1] if index + 1 < len(words) else None
            if type(value) is int and level_of(word) == PASSWORD:
                result[index + 1] = self._from(0, str(value))
            if not isinstance(value, str) or value.startswith("-") or "=" in word:
                continue
            start = option_secret(word, value, command, attached=False)
            result[index + 1] = (
                self._masked(level_of(word), value) if start is None else self._from(start, value)
            )
        return result

    def _setting(self, name: str, value: Any) -> Any:
        """A setting, or a tree of them, with only what is recognisably harmless left in it."""
        if type(value) is str and (known := self._settings.get((name, value))) is not None:
            return known
        if isinstance(value, dict):
            own = str(value.get("name", ""))
            return {
                key: self._setting(own if key == "value" else str(key), item) for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._setting(name, item) for item in value]
        if not isinstance(value, str):
            return value
        spans = doubtful_values(name, value)
        kept = self._settings[name, value] = cut_out(value, spans, self.found) if spans else value
        if names_a_thing(name):
            self.names.add(kept)
        return kept

    def _pair(self, key: str, source: dict[Any, Any], result: dict[Any, Any]) -> None:
        """An environment variable, an HTTP header or a tag; but no taint or toleration."""
        name = source.get("name") or source.get("key") or source.get("Name") or source.get("Key")
        if isinstance(name, str) and (level := level_of(name)) and not source.keys() & {"effect", "operator"}:
            result[key] = self._masked(level, result[key])

    def _variables(self, key: str, source: dict[Any, Any], result: dict[Any, Any]) -> None:
        if isinstance(result[key], dict) and key != "parameters":
            result[key] = self._setting("", result[key])
        elif isinstance(result[key], list):
            for raw, variable in zip(source[key], result[key], strict=True):
                if isinstance(variable, dict) and "value" in variable:
                    variable["value"] = self._setting(str(variable.get("name")), variable["value"])
                    if self._tag and variable["value"] != raw["value"]:
                        variable[_TAG] = self._tag(str(raw["value"]))

    def _arguments(self, key: str, source: dict[Any, Any], result: dict[Any, Any]) -> None:
        raw = source[key]
        if not isinstance(raw, list):
            return
        words = self._options(result[key], f"{source.get('image')} {source.get('command')} {raw}")
        # A container or a probe, and not a command of our own.
        if "image" in source or "name" in source or len(source) == 1:
            options = ["", *(word if _OPTION.fullmatch(str(word)) else "" for word in words)]
            words = [self._argument(option, word) for option, word in zip(options, words, strict=False)]
        result[key] = words
        if self._tag and "image" in source and words != raw:
            result[f"{key}Tag"] = self._tag(
                str([was for was, now in zip(raw, words, strict=True) if was != now])
            )

    def _argument(self, option: str, word: Any) -> Any:
        if not isinstance(word, str) or _OPTION.fullmatch(word):
            return word
        name, equals, value = word.partition("=")
        if equals and _OPTION.fullmatch(name):
            return f"{name}={self._setting(name, value)}"
        return self._setting("" if word.startswith("-") else option, word)

    def _configuration(self, key: str, source: dict[Any, Any], result: dict[Any, Any]) -> None:
        """Helm's values, and the settings that operators take, in a custom resource."""
        if isinstance(source[key], dict | str):
            result[key] = self._setting("", result[key])

    def _statement(self, key: str, _source: dict[Any, Any], result: dict[Any, Any]) -> None:
        """A span's database command. In a log, the same words would be a sentence."""
        if isinstance(text := result[key], str):
            logins = [login.span(1) for login in _REDIS_LOGIN.finditer(text) if is_secret(PASSWORD, login[1])]
            result[key] = cut_out(text, logins, self.found)

    def _labels(self, key: str, source: dict[Any, Any], result: dict[Any, Any]) -> None:
        """Masking a label would hide which pods a selector matches."""
        if not isinstance(source[key], dict):
            return
        labels = result[key] = {}
        for name, label in source[key].items():
            level, label = level_of(str(name)), self.any(label)
            labels[name] = self._masked(PASSWORD if level == PASSWORD else SUSPECT, label) if level else label
            if isinstance(label, str) and not level and len(label) < 64:
                self.names.add(label)

    def _name(self, key: str, _source: dict[Any, Any], result: dict[Any, Any]) -> None:
        item = result[key]
        names = (item.get("name"), item.get("namespace")) if isinstance(item, dict) else (item,)
        self.names.update(name for name in names if isinstance(name, str))

    def _data(self, key: str, source: dict[Any, Any], result: dict[Any, Any]) -> None:
        item, kind = result[key], source.get("kind")
        if key == "items":
            if kind == "SecretList" and isinstance(item, list):
                for raw, secret in zip(source[key], item, strict=True):
                    self._blank(raw, secret)
        elif not isinstance(item, dict):
            return
        elif key == "binaryData":
            # Keystores and the like: nothing can be read from them, and anything may be in them.
            result[key] = dict.fromkeys(item, MASK)
        elif kind == "Secret" or (kind is None and "metadata" in source and "type" in source):
            self._blank(source, result)
        elif kind == "ConfigMap" or (kind is None and "metadata" in source and "revision" not in source):
            result[key] = {name: self._file(str(name), text) for name, text in item.items()}

    def _file(self, name: str, text: Any) -> Any:
        return self._setting("" if _FILE_NAME.fullmatch(name) else name, text)

    def _blank(self, raw: dict[str, Any], secret: dict[str, Any]) -> None:
        for key in ("data", "stringData"):
            if isinstance(raw.get(key), dict):
                self.found.update(str(value) for name, value in raw[key].items() if level_of(str(name)))
                secret[key] = dict.fromkeys(raw[key], "")


# The keys whose place in an object says more than their name does.
_TELLING_KEYS = {
    **dict.fromkeys(("value", "Value"), Walk._pair),
    **dict.fromkeys(("env", "extraEnv", "envVars", "httpHeaders", "parameters"), Walk._variables),
    **dict.fromkeys(("command", "args"), Walk._arguments),
    **dict.fromkeys(("values", "valuesObject", "config", "additionalConfig"), Walk._configuration),
    **dict.fromkeys(("db.statement", "db.query.text"), Walk._statement),
    **dict.fromkeys(("labels", "matchLabels", "selector", "nodeSelector"), Walk._labels),
    **dict.fromkeys(("metadata", "image", "secretName", "nodeName"), Walk._name),
    **dict.fromkeys(("data", "stringData", "binaryData", "items"), Walk._data),
}


@functools.lru_cache(maxsize=1024)
def _is_copy_of_object(annotation: object) -> bool:
    return bool(_COPY_OF_OBJECT.search(str(annotation)))


def with_fields(value: Any, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    import dataclasses

    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    changed = change(fields)
    return dataclasses.replace(value, **{name: changed[name] for name in fields})
