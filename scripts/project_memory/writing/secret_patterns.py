"""What secrets look like. `redaction` applies these patterns.

Each pattern has `cues`: lower-case strings, at least one of which occurs in every match. They are written as one
string, separated by spaces. To save time, a pattern is compiled and tried only on a text that contains one of its cues.
A pattern's `kind` is the name in the mask that replaces the secret, as in "[redacted aws key]".

Bounds such as `{0,40}` limit backtracking, so that matching takes time linear in the text.
"""

from __future__ import annotations

import re
from collections.abc import Callable

_EXAMINED_LENGTH = 200  # A value is judged by this many of its first characters.
_SHORTEST_SECRET = 6
_SHORTEST_RANDOM_WORD = 9  # A shorter value of letters alone is never taken for random.
_LOOK_BACK = 80  # How many characters before a match `_line_before` reads.


class Token:
    """A secret that is recognised by its own form, such as `ghp_...`. The whole match is masked."""

    def __init__(self, kind: str, *, cues: str, pattern: str) -> None:
        self.kind = kind
        self.cues = cues.split()
        # Use ASCII classes, and do not start in the middle of a word.
        self.pattern = rf"(?a)(?<![A-Za-z0-9]){pattern}"


class Place:
    """A place where a secret is expected, such as after `password=`. Only the pattern's group `secret` is masked.

    `accepts` is an optional further test. It is given the match and the value without its quotes, and returns whether
    to mask.
    """

    def __init__(
        self, kind: str, *, cues: str, pattern: str, accepts: Callable[[re.Match[str], str], bool] | None = None
    ) -> None:
        self.kind = kind
        self.cues = cues.split()
        self.pattern = pattern
        self.accepts = accepts


class Section:
    """A secret that runs from an opening mark to a closing one, or to the end of the text if it is never closed."""

    def __init__(self, kind: str, *, cues: str, opening: str, closing: str) -> None:
        self.kind = kind
        self.cues = cues.split()
        self.opening = opening
        self.closing = closing


SECTIONS = (
    Section("private", cues="<private>", opening=r"(?i)<private>", closing=r"(?i)</private>"),
    Section(
        "private key",
        cues="-----begin",
        opening=r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----",
        closing=r"-----END [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----",
    ),
)

# Most of these are a vendor's fixed prefix, followed by a long run of random characters.
TOKENS = (
    Token("github token", cues="ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", pattern=r"(?:gh[pousr]|github_pat)_\w{20,}"),
    Token("gitlab token", cues="glpat- glrt- gldt- glptt-", pattern=r"gl(?:pat|rt|dt|ptt)-[\w.-]{19,}[\w-]"),
    Token("aws key", cues="akia asia", pattern=r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    Token("slack token", cues="xox xapp-", pattern=r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    Token(
        "webhook",
        cues="hooks.slack.com /api/webhooks/",
        pattern=r"(?:hooks\.slack\.com/\w{1,20}|api/webhooks/\d{9,25})/[\w/-]{20,}",
    ),
    Token(
        "api key",
        cues="sk- xai- pplx-",
        # The look-ahead requires two capitals or digits, which a name such as sk-learn-model-selection lacks.
        pattern=r"(?:sk|xai|pplx)-(?=[\w-]{0,60}[A-Z0-9][\w-]{0,20}[A-Z0-9])[\w-]{20,}",
    ),
    Token("stripe key", cues="k_live_ k_test_ whsec_", pattern=r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    Token(
        "google key", cues="aiza ya29. gocspx-", pattern=r"(?:AIza[\w-]{30,}|ya29\.[\w.-]{19,}[\w-]|GOCSPX-[\w-]{20,})"
    ),
    Token(
        "registry token",
        cues="npm_ pypi- dckr_pat_",
        pattern=r"(?:npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|dckr_pat_[\w-]{20,})",
    ),
    Token("sendgrid key", cues="sg.", pattern=r"SG\.[\w-]{16,64}\.[\w-]{16,}"),
    Token(
        "provider token",
        cues="hf_ gsk_ r8_ sbp_ _v1_ shp ntn_ lin_api_ glsa_ dapi hvs. tskey- age-secret-key-",
        pattern=(
            r"(?:(?:hf|gsk|r8|sbp|do[por]_v1|shp(?:at|ss|ca|pa)|ntn|lin_api|glsa)_[A-Za-z0-9]{30}\w*"
            r"|dapi[0-9a-f]{32,}"
            r"|(?:hvs\.|tskey-|AGE-SECRET-KEY-)[\w-]{24,})"
        ),
    ),
    # Telegram: the bot's number, ":AA", and the secret.
    Token("bot token", cues=":aa", pattern=r"\d{8,12}:AA[\w-]{30,}"),
    # Three to five parts in base64url, joined by dots. The first starts with "eyJ", which encodes '{"'.
    Token("jwt", cues="eyj", pattern=r"(?<![_-])eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*[\w-]){1,3}"),
)

# The end of the name of a variable, flag or field that holds a secret.
SECRET_NAME = (
    # "Password", in several languages.
    r"(?:pass(?:word|wd|phrase|wort)|kennwort|mot[ _-]de[ _-]passe|contrase[nñ]a|wachtwoord|has[lł]o|l[oö]senord"
    r"|(?<![a-z])senha|пароль|密码|密碼|パスワード|비밀번호"
    # "pwd", "pass" and "auth" count only at the start of a word, so "bypass" and "oauth" do not.
    r"|(?<![a-z])(?:pwd|pass|auth)|secret|token|credentials?"
    r"|(?:api|access|account|private|secret|signing|encryption|master|license)[_-]?key)"
    r"(?:[_-](?:key[_-])?base)?"  # As in SECRET_KEY_BASE.
)
SECRET_NAME_CUES = (
    "pass pwd secret token credential auth key"
    " kennwort contrase wachtwoord haslo hasło losenord lösenord senha пароль 密码 密碼 パスワード 비밀번호"
)

# The value after a name or a flag, with its quotes, as the group `secret`.
_VALUE = (
    r"(?P<secret>"
    r'\\"(?:[^"\\\n]){1,4096}\\"'  # In escaped quotes, as inside a JSON string.
    r'|"(?:[^"\\\n]|\\.){1,4096}"'  # In double quotes, where a backslash escapes the next character.
    r"|'[^'\n]{1,4096}'"  # In single quotes.
    r"""|["']?[^\s"'`;&]+"""  # One word, perhaps after a quote that is never closed.
    r")"
)
# The start of a value that only stands for a secret, and so is not masked.
_PLACEHOLDER = (
    r"(?i)\$\{?[a-z_]+\}?$|\$[({]|\$[A-Z_0-9]+$"  # A shell variable or substitution.
    r"|%[(sd]|%\w+%$"  # A format field, or a Windows variable.
    r"|[<{\[(]|\*+$|x{3,}$|\.{3}|…"  # A stand-in such as <password>, **** or xxx.
    r"|\d{1,4}$|~?/[\w./-]*$"  # A small number, or a path.
    # A constant, a type or a keyword.
    r"|(?:none|null|nil|true|false|yes|no|on|off|undefined|str|string|int|bool|bytes|required|optional|include|omit)$"
    r"|(?:os|process|self|this|env|config|settings|secrets|var|args|request)\."  # An attribute in code.
    r"|[a-z_][\w.]{0,60}[(\[][^\d]*$"  # A call or a subscript.
)
# Words that show a sentence about a flag, as in "the --password option", and not a value for it.
_PROSE_AFTER_A_FLAG = (
    "flag", "option", "argument", "parameter", "switch", "is", "to", "and", "or", "the", "a", "an", "for", "on", "in",
    "with", "was", "when", "if", "instead", "from", "as",
)  # fmt: skip


def is_literal(value: str) -> bool:
    """Whether a value could be a secret itself, and is not a variable, a call, a path or a stand-in."""
    return bool(value) and not re.match(_PLACEHOLDER, value[:_EXAMINED_LENGTH])


def looks_random(value: str) -> bool:
    """Whether a value looks like "804215", "xKfTqLmBz" or "hunter2!", rather than like a word or a name."""
    if len(value) < _SHORTEST_SECRET:
        return False
    if value.isdigit():
        return True
    start = value[:_EXAMINED_LENGTH]
    if value.isalpha():
        neighbours = zip(start, value[1:])
        case_changes = sum(1 for letter, following in neighbours if letter.islower() != following.islower())
        # A name in camelCase changes case at no more than a third of its letters.
        return len(value) >= _SHORTEST_RANDOM_WORD and case_changes > len(value) / 3
    has_letters = any(character.isalpha() for character in start)
    return has_letters and any(character in "0123456789!@#$%^*+" for character in start)


def _is_assigned_secret(match: re.Match[str], value: str) -> bool:
    """Whether the value in `NAME = VALUE` or `NAME: VALUE` is a secret.

    An ordinary word is a secret in the shell's `TOKEN=word` and in YAML's `token: word`. It is not one in code such as
    `token = next_token`, or in prose such as `password: must be long`.

    The match's group `sign` is the `=` or `:`, with the spaces around it.
    """
    assignment = match.group().lower()
    if _is_test_result(match, value):
        return False
    is_quoted = match["secret"].endswith(('"', "'"))
    if is_quoted:
        is_one_long_word = " " not in value and len(value) >= _SHORTEST_SECRET
        may_be_a_passphrase = "pass" in assignment or "secret" in assignment  # These may be short, or have spaces.
        return may_be_a_passphrase or is_one_long_word
    if assignment.startswith("auth") and not looks_random(value):  # Such as auth=basic, which names a method.
        return False
    is_shell_assignment = match["sign"] == "="  # With no spaces around it.
    if looks_random(value) or is_shell_assignment:
        is_comparison = value.startswith("=")  # As in token==expected.
        return not is_comparison
    return _is_setting_line(match, value)


def _line_before(match: re.Match[str]) -> str:
    """Return the part of the line that precedes a match, or at most its last _LOOK_BACK characters."""
    start = max(0, match.start() - _LOOK_BACK)
    _, _, line_before = match.string[start : match.start()].rpartition("\n")
    return line_before


def _is_test_result(match: re.Match[str], value: str) -> bool:
    """Whether the match is a test runner's output, such as `--- PASS: TestName` or `PASS: tests/run.sh`."""
    if not match.group().startswith("PASS: "):
        return False
    line_before = _line_before(match)
    is_a_word_of_its_own = not line_before or line_before.endswith((" ", "\t"))
    return is_a_word_of_its_own and (line_before.endswith("--- ") or "test" in value.lower())


def _is_setting_line(match: re.Match[str], value: str) -> bool:
    """Whether an ordinary word is the value of a setting, and not part of a sentence.

    The word must end its line. That is enough after a name such as `password`. After any other name, the whole line
    must be just `NAME: word`, as in YAML.
    """
    text = match.string
    ends_line = match.end() == len(text) or text[match.end()] in "\r\n"
    if not ends_line or value.endswith((".", "?", ":")):
        return False
    # The match starts with the setting's name. Search only there, since the value may contain "pass" too.
    start_of_match = match.group()[: len("password:")].lower()
    is_password = "pass" in start_of_match
    if is_password:
        return True
    name_is_first_word = " " not in _line_before(match).strip(" \t-")  # Indentation and a list's dash may come first.
    return name_is_first_word and match["sign"].strip() == ":"


def _is_flag_value(match: re.Match[str], value: str) -> bool:
    """Whether the word after a flag is its value, and not another flag, prose, or a name such as API_TOKEN."""
    is_metavariable = value.isupper() and value.replace("_", "").rstrip(".").isalpha()
    is_prose = value.lower().rstrip(".,") in _PROSE_AFTER_A_FLAG
    return not (value.startswith("-") or is_prose or is_metavariable)


def _is_header_secret(match: re.Match[str], value: str) -> bool:
    """Whether an Authorization header's value is a secret: it looks random, or follows a scheme such as Bearer.

    The word "token" after a scheme is prose, as in "Authorization: Bearer token".
    """
    if match["scheme"] and value.lower() != "token":
        return True
    return looks_random(value)


PLACES = (
    Place(
        "url password",  # scheme://user:SECRET@host, where what follows the colon is not a port.
        cues="://",
        # The two alternatives let the secret contain "@" or "/", but not both.
        pattern=r"://[^\s/:@]{0,128}:(?!\d{1,5}[/?#])(?P<secret>[^\s/]{1,512}|[^\s@]{1,128})@",
    ),
    # scheme://SECRET@host
    Place("url password", cues="://", pattern=r"://(?P<secret>[\w-]{24,256})@"),
    Place(
        "url signature",  # ?sig=SECRET, &X-Amz-Signature=SECRET
        cues="sig= signature=",
        pattern=r"(?i)[?&](?:sig|(?:x-\w{1,9}-)?signature)=(?P<secret>[\w%+/=-]{16,})",
    ),
    Place(
        "authorization",  # Authorization: Basic SECRET, also as a field of JSON, whose quotes may be escaped.
        cues="authorization",
        pattern=(
            r"""(?i)authorization\\?["']?[ \t]{0,9}[:=][ \t]{0,9}\\?["']?"""
            r"(?P<scheme>(?:bearer|basic|token|bot|apikey) +)?"
            r"(?P<secret>[\w.~+/=$:{}-]{4,})"
        ),
        accepts=_is_header_secret,
    ),
    Place(
        "authorization",  # Bearer SECRET
        cues="bearer",
        pattern=r"(?i)\bbearer (?P<secret>[\w.~+/=-]{16,})",
        accepts=lambda match, value: looks_random(value),
    ),
    # Cookie: name=value, to the end of the line or the next quote.
    Place("cookie", cues="cookie:", pattern=r"""(?i)\bcookie: ?(?P<secret>[\w.-]{1,64}=[^\n"']{8,})"""),
    Place(
        "password",  # password = SECRET, "token": "SECRET"
        cues=SECRET_NAME_CUES,
        pattern=(
            rf"(?i){SECRET_NAME}"
            r"""\\?["']?"""  # The name's closing quote, if it has one.
            r"(?P<sign>[ \t]{0,40}(?:=>|:=|=|:|：)[ \t]{0,40})" + _VALUE
        ),
        accepts=_is_assigned_secret,
    ),
    Place(
        "password",  # --api-key SECRET
        cues=SECRET_NAME_CUES,
        pattern=rf"(?i)(?<!\S)--?[a-z-]{{0,30}}?{SECRET_NAME}[ \t]{{1,9}}{_VALUE}",
        accepts=_is_flag_value,
    ),
    Place(
        "password",  # curl -u user:SECRET
        cues="curl",
        pattern=rf"curl\b[^\n]{{0,300}}? (?:-u ?|--user[ =])[\"']?[^\s:]{{1,99}}:{_VALUE}",
    ),
    Place(
        "password",  # mysql -pSECRET, sshpass -p SECRET, docker login -p SECRET, redis-cli -a SECRET
        cues="mysql sshpass login redis-cli",
        pattern=(
            r"(?:mysql\w{0,9}\b[^\n]{0,200}? -p"
            r"|(?:sshpass|login\b[^\n]{0,200}?) -p "
            r"|redis-cli[^\n]{0,200}? -a )" + _VALUE
        ),
        accepts=_is_flag_value,
    ),
)

# The cues of all the patterns.
CUES = {
    *(cue for section in SECTIONS for cue in section.cues),
    *(cue for token in TOKENS for cue in token.cues),
    *(cue for place in PLACES for cue in place.cues),
}
