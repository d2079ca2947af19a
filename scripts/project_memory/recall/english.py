"""What search knows of English: the words that carry no subject, irregular forms, and Porter's stemmer."""

from __future__ import annotations

STOP_WORDS = frozenset(
    """a about above after again against all also am an and any are arent as at be because been before being below
    between both but by can cannot cant could couldnt did didnt do does doesnt doing dont down during each either else
    ever few for from further had hadnt has hasnt have havent having he her here hers herself him himself his how i if
    im in into is isnt it its itself ive just let many may me might more most much must my myself no nor not of off on
    once only onto or other our ours ourselves out over own please same shall she should shouldnt so some such than
    that the their theirs them themselves then there these they theyre this those through to too under until up upon us
    very was wasnt we were werent weve what when where whether which while who whom whose why will with wont would
    wouldnt yet you your youre yours yourself youve""".split()  # noqa: SIM905
)

# Words that any request to a coding agent may hold. However rare in one memory, they say little about the subject.
EVERYDAY_WORDS = frozenset(
    """add added adding make makes making made use used using uses fix fixed change changes changed update updated
    remove delete create write read run runs running set get gets got put move rename show shows need needs want wants
    try look looks see check work works working keep take give go goes going come help tell say says said think know
    find found start stop turn call called open close new old one two three first last next right wrong good bad small
    big long short still now today time times way thing things something nothing everything every always never instead
    without like back well sure ok okay yes thanks continue done file files code line lines function method class name
    names page button text list type value number error errors problem issue bug test tests default different
    difference explain example simple user users app project current""".split()  # noqa: SIM905
)

# Words that are common in any English. They may be a request's subject, but two texts often share one by chance.
COMMON_WORDS = frozenset(
    """able actually allow almost already also another anyone anything around ask away become begin best better bit
    bottom bring came case clear complete consider couple course day different early easy either end enough even exist
    far fast feel fine finish follow form free full general great half hand happen hard hear high hold home hour
    however idea important include inside keep kind large late later lead least leave less level like little live local
    lot low main matter maybe mean minute miss moment month morning near nice night normal note often order part pass
    people person pick place plain play point possible pretty probably quick quite rather ready real really reason
    replace rest result return second seem send side single someone soon sort speak stand state stay step stuff talk
    ten tidy top true understand usual visible wait walk week whole word year four five six seven eight
    nine""".split()  # noqa: SIM905
)

# The stems of words that are seldom a question's subject, such as "kind" in "What kind of database?". The stems
# "wai", "sai" and "us" are those of "way", "say" and "use".
VAGUE_STEMS = (
    "kind", "type", "sort", "thing", "wai", "mention", "sai", "tell", "think", "like", "describ", "us", "get", "make",
    "take", "go",
)  # fmt: skip

# Each pair is an irregular form and its base form.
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

# The steps are numbered as in Porter's paper, "An algorithm for suffix stripping" (1980).
# Steps 2 and 3 list pairs of a suffix and its replacement. Step 4 lists suffixes that are removed.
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
_STEP_2_OR_3_SUFFIXES = tuple(suffix for suffix, _ in (*_STEP_2, *_STEP_3))
_SHORTEST_WORD = 3
_LONGEST_WORD = 40
_VOWELS = b"aeiou"
_CONSONANTS = b"bcdfghjklmnpqrstvwxz"  # A y can be either, so `_sounds` decides it.
_LETTERS_TO_SOUNDS = bytes.maketrans(_VOWELS + _CONSONANTS, b"v" * len(_VOWELS) + b"c" * len(_CONSONANTS))


def stem(word: str) -> str:
    """Return the stem of a lower-case word, by Porter's algorithm: "connections" gives "connect"."""
    word = _BASE_FORMS.get(word, word)
    is_plural_status_code = len(word) == 4 and word.endswith("s") and word[:-1].isdigit()  # As in "429s".
    if is_plural_status_code:
        return word[:-1]
    if not (_SHORTEST_WORD <= len(word) <= _LONGEST_WORD and word.isascii() and word.isalpha()):
        return word
    word = _without_ed_or_ing(_without_plural(word))
    if word.endswith("y") and _has_vowel(word[:-1]):
        word = word[:-1] + "i"
    if word.endswith(_STEP_2_OR_3_SUFFIXES):  # This test only saves time, since most words have no such suffix.
        word = _with_suffix_replaced(word, _STEP_2)
        word = _with_suffix_replaced(word, _STEP_3)
    if word.endswith(_STEP_4):
        word = _without_step_4_suffix(word)
    word = _without_silent_e(word)
    if word.endswith("ll") and _measure(word) > 1:  # "Controlled" gives "control", but "rolled" gives "roll".
        return word[:-1]
    return word


def _sounds(word: str) -> bytes:
    """Spell a word with `v` for each vowel and `c` for each consonant: "hop" gives `cvc`.

    A y is a vowel after a consonant, and a consonant anywhere else.
    """
    return word.encode().translate(_LETTERS_TO_SOUNDS).replace(b"cy", b"cv").replace(b"y", b"c")


def _has_vowel(word: str) -> bool:
    return b"v" in _sounds(word)


def _measure(word: str) -> int:
    """Return Porter's measure: how often a consonant follows a vowel. That is roughly the number of syllables."""
    return _sounds(word).count(b"vc")


def _ends_short(word: str) -> bool:
    """Whether the word ends in a short syllable, as "hop" does: consonant, vowel, consonant (not w, x or y)."""
    return _sounds(word).endswith(b"cvc") and not word.endswith(("w", "x", "y"))


def _without_plural(word: str) -> str:
    if word.endswith(("sses", "ies")):
        return word.removesuffix("es")
    return word if word.endswith("ss") else word.removesuffix("s")


def _without_ed_or_ing(word: str) -> str:
    if word.endswith("eed"):  # "Agreed" gives "agree", but "feed" stays.
        return word.removesuffix("d") if _measure(word.removesuffix("eed")) else word
    base = word.removesuffix("ed") if word.endswith("ed") else word.removesuffix("ing")
    if base == word or not _has_vowel(base):
        return word
    if base.endswith(("at", "bl", "iz")) or (_measure(base) == 1 and _ends_short(base)):
        return base + "e"  # "Rated" gives "rate", and "hoping" gives "hope".
    last = base[-1]
    if base.endswith(last + last) and last not in "aeioulsz":  # "Hopping" gives "hop", but "falling" keeps ll.
        return base[:-1]
    return base


def _with_suffix_replaced(word: str, rules: tuple[tuple[str, str], ...]) -> str:
    for suffix, replacement in rules:
        if word.endswith(suffix):
            base = word.removesuffix(suffix)
            return base + replacement if _measure(base) else word
    return word


def _without_step_4_suffix(word: str) -> str:
    suffix = next(suffix for suffix in _STEP_4 if word.endswith(suffix))
    if suffix in ("sion", "tion"):
        suffix = "ion"  # The s or t stays: "adoption" gives "adopt".
    base = word.removesuffix(suffix)
    return base if _measure(base) > 1 else word


def _without_silent_e(word: str) -> str:
    if not word.endswith("e"):
        return word
    base = word[:-1]
    measure = _measure(base)
    if measure == 0 or (measure == 1 and _ends_short(base)):  # "Hope" keeps its e, to stay apart from "hop".
        return word
    return base
