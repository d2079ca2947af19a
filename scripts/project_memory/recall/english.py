"""What search knows of English: the words that carry no subject, irregular forms, and Porter's stemmer."""

from __future__ import annotations

STOP_WORDS = frozenset(
    """a about above after again against all also am an and any are arent as at be because been before being below
    between both but by can cannot cant could couldnt did didnt do does doesnt doing dont down during each either else
    ever few for from further had hadnt has hasnt have havent having he her here hers herself him himself his how i if
    im in into is isnt it its itself ive just let many may me might more most much must my myself no nor not of off on
    once only onto or other our ours ourselves out over own please same shall she should shouldnt so some such than that
    the their theirs them themselves then there these they theyre this those through to too under until up upon us very
    was wasnt we were werent weve what when where whether which while who whom whose why will with wont would wouldnt
    yet you your youre yours yourself youve""".split()  # noqa: SIM905
)

# They frame a question more often than they are its subject.
VAGUE_STEMS = (
    "kind",
    "type",
    "sort",
    "thing",
    "wai",
    "mention",
    "sai",
    "tell",
    "think",
    "like",
    "describ",
    "us",
    "get",
    "make",
    "take",
    "go",
)

_IRREGULAR = """
ate:eat eaten:eat became:become began:begin begun:begin bent:bend bitten:bite blew:blow blown:blow broke:break
broken:break bred:breed brought:bring built:build burnt:burn bought:buy caught:catch chose:choose chosen:choose
came:come dealt:deal dug:dig drew:draw drawn:draw dreamt:dream drank:drink drunk:drink drove:drive driven:drive
fell:fall fallen:fall fed:feed felt:feel fought:fight found:find fled:flee flew:fly flown:fly forbade:forbid
forbidden:forbid forgot:forget forgotten:forget forgave:forgive forgiven:forgive froze:freeze frozen:freeze got:get
gotten:get gave:give given:give went:go gone:go goes:go going:go grew:grow grown:grow hung:hang heard:hear hid:hide
hidden:hide held:hold kept:keep knew:know known:know laid:lay led:lead learnt:learn lent:lend lit:light lost:lose
made:make meant:mean met:meet overrode:override overridden:override overwrote:overwrite overwritten:overwrite paid:pay
rebuilt:rebuild reran:rerun rewrote:rewrite rewritten:rewrite rode:ride ridden:ride rang:ring risen:rise ran:run
said:say saw:see seen:see sought:seek sold:sell sent:send shook:shake shot:shoot shown:show shrank:shrink
shrunk:shrink sang:sing sung:sing sank:sink sat:sit slept:sleep slid:slide spoke:speak spoken:speak sped:speed
spent:spend spun:spin stood:stand stole:steal stolen:steal stuck:stick struck:strike swam:swim swum:swim took:take
taken:take taught:teach tore:tear torn:tear told:tell thought:think threw:throw thrown:throw understood:understand
undid:undo undone:undo woke:wake woken:wake wore:wear worn:wear won:win withdrew:withdraw withdrawn:withdraw
wrote:write written:write children:child people:person men:man women:woman feet:foot teeth:tooth mice:mouse
wives:wife knives:knife shelves:shelf halves:half indices:index matrices:matrix vertices:vertex analyses:analysis
criteria:criterion aliases:alias statuses:status using:use used:use uses:use
"""
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())

_STEP_2 = (
    ("ational", "ate"), ("tional", "tion"), ("enci", "ence"), ("anci", "ance"), ("izer", "ize"), ("bli", "ble"),
    ("alli", "al"), ("entli", "ent"), ("eli", "e"), ("ousli", "ous"), ("ization", "ize"), ("isation", "ize"),
    ("ation", "ate"), ("ator", "ate"), ("alism", "al"), ("iveness", "ive"), ("fulness", "ful"), ("ousness", "ous"),
    ("aliti", "al"), ("iviti", "ive"), ("biliti", "ble"), ("logi", "log"),
)  # fmt: skip
_STEP_3 = (("icate", "ic"), ("ative", ""), ("alize", "al"), ("iciti", "ic"), ("ical", "ic"), ("ful", ""), ("ness", ""))
_STEP_4 = (
    "al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent", "sion", "tion", "ou", "ism", "ate",
    "iti", "ous", "ive", "ize",
)  # fmt: skip
_ENDINGS = tuple(suffix for suffix, _ in (*_STEP_2, *_STEP_3))
_SOUNDS = bytes(ord("v" if chr(c) in "aeiou" else "y" if chr(c) == "y" else "c") for c in range(256))


def stem(word: str) -> str:
    """The stem of a lower-case word. Anything but plain letters is left alone."""
    word = _BASE_FORMS.get(word, word)
    if word[-1:] == "s" and word[:-1].isdigit() and len(word) == 4:  # As in "a burst of 429s".
        return word[:-1]
    if len(word) < 3 or len(word) > 40 or not (word.isascii() and word.isalpha()):
        return word
    word = _without_inflection(word)
    if word.endswith(_ENDINGS):
        word = _replace(_replace(word, _STEP_2), _STEP_3)
    if word.endswith(_STEP_4):
        suffix = next(suffix for suffix in _STEP_4 if word.endswith(suffix))
        base = word[: -len("ion" if suffix.endswith("ion") else suffix)]
        word = base if _measure(base) > 1 else word
    if word[-1] == "e":
        measure = _measure(word[:-1])
        word = word[:-1] if measure > 1 or (measure == 1 and not _ends_short(word[:-1])) else word
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _sounds(word: str) -> bytes:
    return word.encode().translate(_SOUNDS).replace(b"cy", b"cv").replace(b"y", b"c")


def _measure(word: str) -> int:
    return _sounds(word).count(b"vc")


def _ends_short(word: str) -> bool:
    return _sounds(word).endswith(b"cvc") and word[-1] not in "wxy"


def _replace(word: str, rules: tuple[tuple[str, str], ...]) -> str:
    for suffix, replacement in rules:
        if word.endswith(suffix):
            return word[: -len(suffix)] + replacement if _measure(word[: -len(suffix)]) else word
    return word


def _without_inflection(word: str) -> str:
    if word[-1] == "s":
        word = word[:-2] if word.endswith(("sses", "ies")) else word if word[-2] == "s" else word[:-1]
    if word.endswith("eed"):
        word = word[:-1] if _measure(word[:-3]) else word
    elif word.endswith(("ed", "ing")) and b"v" in _sounds(base := word[: -2 if word[-1] == "d" else -3]):
        word = base
        if word.endswith(("at", "bl", "iz")) or (_measure(word) == 1 and _ends_short(word)):
            word += "e"
        elif word[-1] * 2 == word[-2:] and word[-1] not in "aeioulsz":
            word = word[:-1]
    return word[:-1] + "i" if word[-1] == "y" and b"v" in _sounds(word[:-1]) else word
