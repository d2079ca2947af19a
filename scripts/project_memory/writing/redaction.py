"""Masks secrets in text.

A pattern is compiled only for text that holds one of its cues. Each starts at a cue and repeats within bounds or to
the end of one run of characters, so the time is linear in the text.
"""

from __future__ import annotations

import re
from collections.abc import Callable

_START = r"(?<![A-Za-z0-9])"
_TOKENS = (
    ("github token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"(?:gh[pousr]|github_pat)_\w{20,}"),
    ("gitlab token", "glpat- glrt- gldt- glptt-", r"gl(?:pat|rt|dt|ptt)-[\w.-]{19,}[\w-]"),
    ("aws key", "akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    ("webhook", "hooks.slack.com /api/webhooks/", r"(?:hooks\.slack\.com/\w{1,20}|api/webhooks/\d{9,25})/[\w/-]{20,}"),
    ("api key", "sk- xai- pplx-", r"(?:sk|xai|pplx)-(?=[\w-]{0,60}[A-Z0-9][\w-]{0,20}[A-Z0-9])[\w-]{20,}"),
    ("stripe key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("google key", "aiza ya29. gocspx-", r"(?:AIza[\w-]{30,}|ya29\.[\w.-]{19,}[\w-]|GOCSPX-[\w-]{20,})"),
    ("registry token", "npm_ pypi- dckr_pat_", r"(?:npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|dckr_pat_[\w-]{20,})"),
    ("sendgrid key", "sg.", r"SG\.[\w-]{16,64}\.[\w-]{16,}"),
    (
        "provider token",
        "hf_ gsk_ r8_ sbp_ _v1_ shp ntn_ lin_api_ glsa_ dapi hvs. tskey- age-secret-key-",
        r"(?:(?:hf|gsk|r8|sbp|do[por]_v1|shp(?:at|ss|ca|pa)|ntn|lin_api|glsa)_[A-Za-z0-9]{30}\w*|dapi[0-9a-f]{32,}"
        r"|(?:hvs\.|tskey-|AGE-SECRET-KEY-)[\w-]{24,})",
    ),
    ("bot token", ":aa", r"\d{8,12}:AA[\w-]{30,}"),
    ("jwt", "eyj", r"(?<![_-])eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*[\w-]){1,3}"),
)
_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])(?:pwd|pass|auth)|secret|token|credentials?"
    r"|(?:api|access|account|private|secret|signing|encryption|master|license)[_-]?key)(?:[_-](?:key[_-])?base)?"
)
_NAME_CUES = "pass pwd secret token credential auth key"
_QUOTED = r"""\\"(?:[^"\\\n]){1,4096}\\"|"(?:[^"\\\n]|\\.){1,4096}"|'[^'\n]{1,4096}'"""
_SECRET = rf"""(?P<secret>{_QUOTED}|["']?[^\s"'`;&]+)"""
_PLACEHOLDER = (
    r"(?i)\$\{?[a-z_]+\}?$|\$[({]|\$[A-Z_0-9]+$|%[(sd]|%\w+%$|[<{\[(]|\*+$|x{3,}$|\.{3}|…|\d{1,4}$|~?/[\w./-]*$"
    r"|(?:none|null|nil|true|false|yes|no|on|off|undefined|str|string|int|bool|bytes|required|optional|include|omit)$"
    r"|(?:os|process|self|this|env|config|settings|secrets|var|args|request)\.|[a-z_][\w.]{0,60}[(\[][^\d]*$"
)
_PROSE = "flag option argument parameter switch is to and or the a an for on in with was when if instead from as"


def _is_literal(value: str) -> bool:
    """It is not a variable, a call, a path or a stand-in."""
    return bool(value) and not re.match(_PLACEHOLDER, value[:200])


def _looks_random(value: str) -> bool:
    has_letters = any(c.isalpha() for c in value[:200])
    if value.isalpha() and sum(a.islower() != b.islower() for a, b in zip(value[:200], value[1:])) * 3 > len(value) > 8:
        return True  # Its case changes too often for a name in camelCase.
    return len(value) >= 6 and (
        value.isdigit() or (has_letters and any(c in "0123456789!@#$%^*+" for c in value[:200]))
    )


def _assigned(match: re.Match[str], value: str) -> bool:
    """`token = next_token` is code and `password: must be long` is prose, but a word in shell or YAML is a value."""
    if match["secret"][-1] in "\"'":
        return "pass" in match[0].lower() or "secret" in match[0].lower() or (" " not in value and len(value) >= 6)
    if match[0].lower().startswith("auth") and not _looks_random(value):
        return False
    if _looks_random(value) or match["sign"] == "=":
        return not value.startswith("=")
    text, start = match.string, match.start()
    before = text[max(0, start - 80) : start].rpartition("\n")[2]
    ends_line = text[match.end() : match.end() + 1] in ("", "\n", "\r") and value[-1] not in ".?:"
    is_setting = " " not in before.strip(" \t-") or "pass" in match[0][:9].lower()
    return ends_line and is_setting and (match["sign"].strip() == ":" or "pass" in match[0][:9].lower())


def _after_flag(match: re.Match[str], value: str) -> bool:
    is_metavariable = value.isupper() and value.replace("_", "").rstrip(".").isalpha()
    return not (value.startswith("-") or value.lower().rstrip(".,") in _PROSE.split() or is_metavariable)


def _always(match: re.Match[str], value: str) -> bool:
    return True


_IN_CONTEXT: tuple[tuple[str, str, str, Callable[[re.Match[str], str], bool]], ...] = (
    ("url password", "://", r"://[^\s/:@]{0,128}:(?!\d{1,5}[/?#])(?P<secret>[^\s/]{1,512}|[^\s@]{1,128})@", _always),
    ("url password", "://", r"://(?P<secret>[\w-]{24,256})@", _always),
    (
        "url signature",
        "sig= signature=",
        r"(?i)[?&](?:sig|(?:x-\w{1,9}-)?signature)=(?P<secret>[\w%+/=-]{16,})",
        _always,
    ),
    (
        "authorization",
        "authorization",
        r"""(?i)authorization\\?["']?[ \t]{0,9}[:=][ \t]{0,9}\\?["']?(?P<scheme>(?:bearer|basic|token|bot|apikey) +)?"""
        r"(?P<secret>[\w.~+/=$:{}-]{4,})",
        lambda match, value: bool(match["scheme"] and value.lower() != "token") or _looks_random(value),
    ),
    ("authorization", "bearer ", r"(?i)\bbearer (?P<secret>[\w.~+/=-]{16,})", lambda _, value: _looks_random(value)),
    ("cookie", "cookie:", r"""(?i)\bcookie: ?(?P<secret>[\w.-]{1,64}=[^\n"']{8,})""", _always),
    (
        "password",
        _NAME_CUES,
        rf"""(?i){_NAME}\\?["']?(?P<sign>[ \t]{{0,40}}(?:=>|:=|=|:)[ \t]{{0,40}}){_SECRET}""",
        _assigned,
    ),
    ("password", _NAME_CUES, rf"(?i)(?<!\S)--?[a-z-]{{0,30}}?{_NAME}[ \t]{{1,9}}{_SECRET}", _after_flag),
    ("password", "curl", rf"curl\b[^\n]{{0,300}}? (?:-u ?|--user[ =])[\"']?[^\s:]{{1,99}}:{_SECRET}", _always),
    (
        "password",
        "mysql sshpass login redis-cli",
        rf"(?:mysql\w{{0,9}}\b[^\n]{{0,200}}? -p|(?:sshpass|login\b[^\n]{{0,200}}?) -p "
        rf"|redis-cli[^\n]{{0,200}}? -a ){_SECRET}",
        _after_flag,
    ),
)


class Redactor:
    """`masked` gathers the kinds of secret that it has met."""

    def __init__(self, patterns: str = "") -> None:
        self.masked: set[str] = set()
        self._own = [pattern for pattern in patterns.splitlines() if pattern]
        cues = " ".join([*(rule[1] for rule in _TOKENS), *(rule[1] for rule in _IN_CONTEXT)])
        self._cues = (*set(cues.split()), "<private>", "-----begin")
        self._without_cues: set[str] = set()

    def redact(self, text: str) -> str:
        for pattern in self._own:
            text = re.sub(pattern, lambda match: match[0] and self._mask("project pattern"), text)
        lower = text.lower()
        chunks = lower.rstrip("0123456789").split()  # No cue has a space or ends in a digit.
        if self._without_cues.issuperset(chunks):
            return text
        present = {cue for cue in self._cues if cue in lower}
        if not present:
            self._without_cues.update(chunks if len(self._without_cues) < 100_000 else ())
            return text
        if "<private>" in present:
            text = self._blocks(text, "private", r"(?i)<private>", r"(?i)</private>")
        if "-----begin" in present:
            key = r"-----{} [A-Z0-9 ]{{0,40}}PRIVATE KEY(?: BLOCK)?-----"
            text = self._blocks(text, "private key", key.format("BEGIN"), key.format("END"))
        for kind, cues, pattern in _TOKENS:
            if not present.isdisjoint(cues.split()):
                text, count = re.subn(f"(?a){_START}{pattern}", f"[redacted {kind}]", text)
                self.masked.update([kind] if count else ())
        for kind, cues, pattern, is_secret in _IN_CONTEXT:
            if not present.isdisjoint(cues.split()):
                text = self._in_context(text, kind, pattern, is_secret)
        return text

    def redact_value_of(self, name: str, value: str) -> str:
        """A value that is a secret because of what it is called, such as the fact `db_password`."""
        is_literal = _is_literal(value) and ("pass" in name.lower() or _looks_random(value) or len(value) >= 16)
        return self._mask("password") if is_literal and (" " not in value or "pass" in name.lower()) else value

    def _mask(self, kind: str) -> str:
        self.masked.add(kind)
        return f"[redacted {kind}]"

    def _in_context(self, text: str, kind: str, pattern: str, is_secret: Callable[[re.Match[str], str], bool]) -> str:
        def replace(match: re.Match[str]) -> str:
            written = match["secret"]
            value = written.strip("\\\"'") if written[-1] in "\"'" else written.lstrip("\"'").rstrip(",)}")
            if not (_is_literal(value) and is_secret(match, value)):
                return match[0]
            start = match.start("secret") - match.start() + written.index(value)
            return match[0][:start] + self._mask(kind) + match[0][start + len(value) :]

        return re.sub(pattern, replace, text)

    def _blocks(self, text: str, kind: str, opening: str, closing: str) -> str:
        """A block that is never closed is masked to the end of the text."""
        starts, ends = re.compile(opening), re.compile(closing)
        kept, position = [], 0
        while start := starts.search(text, position):
            end = ends.search(text, start.end())
            kept += [text[position : start.start()], self._mask(kind)]
            position = end.end() if end else len(text)
        return "".join([*kept, text[position:]])


def names_a_secret(name: str) -> bool:
    lower = name.lower()
    if not any(cue in lower for cue in _NAME_CUES.split()) or lower.endswith(("pass", "auth", "credentials")):
        return False
    return bool(re.search(f"{_NAME}$", lower))
