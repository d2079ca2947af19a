"""Takes the endings off Korean, Russian and Turkish words, so that a query finds the other forms of its words.

The index holds these words whole. Only the query is stemmed, and is widened to the tokens that share a stem with it.
Tokens have no accents, so the endings below have none either. For example, й is written и.
"""

from __future__ import annotations

_RUSSIAN = """а я о е ы и у ю ь ам ям ах ях ом ем ов ев ои еи ую юю ая яя ое ее ые ие ыи ии ия ию ых их ым им ью ья ье
    ами ями ыми ими ого его ому ему иям иях ием иеи иями ть ти ать ять ить еть ет ит ут ют ат ят ешь ишь ете ите л ла
    ло ли ал ала али ил ила или ает ают аем аешь аи аите яет яют яем яи ует уют уем уи уите овать ся сь ться ется ится
    ются ается аются уется уются ировать ирует ируем ируются ируется"""
_KOREAN = """이 가 은 는 을 를 의 에 도 만 로 와 과 들 나 랑 에서 에게 으로 부터 까지 처럼 보다 이나 이랑 이다 입니다
    이에요 예요 라고 하다 한다 하는 하고 하면 하기 하지 하여 하려면 하나요 한 할 함 해 해서 해야 해요 해줘 했다 했어
    했어요 합니다 했습니다 하세요 되다 된다 되는 되면 되지 된 될 됨 돼 됩니다"""
_TURKISH = """lar ler i u a e si su yi yu ya ye ni nu na ne in un nin nun da de ta te nda nde dan den tan ten ndan nden
    la le yla yle ki im um miz muz imiz umuz niz nuz iniz unuz dir dur tir tur mak mek ma me iyor uyor yor di du ti tu
    mis mus mali meli"""
# Turkish softens a stem's last consonant before a vowel: kitap becomes kitabı. This maps each soft consonant back.
_TURKISH_SOFTENED = {"b": "p", "d": "t", "g": "k"}
# Final letters that suggest a Turkish word. The plural "ler" alone is common in English (handler), so it is
# listed only with a letter before or after it.
_TURKISH_SIGNS = "lar eler iler kler mler nler rler lari leri da de ta dan den tan in un yi ya ni si iz"
_TURKISH_LETTERS = "çğışöüÇĞİŞÖÜ"
_SHORTEST_GUESSED_TURKISH = 7  # The ending of a shorter word says too little about its language.
_FIRST_HANGUL, _LAST_HANGUL = "\uac00", "\ud7a3"
_FIRST_CYRILLIC, _LAST_CYRILLIC = "а", "я"  # The first is the Cyrillic letter, not the Latin "a".


class Grammar:
    """A language's endings, of which a word may have several in a row."""

    def __init__(self, endings: str, *, shortest_stem: int, most_endings: int) -> None:
        self.endings = tuple(endings.split())
        self.shortest_stem = shortest_stem
        self.most_endings = most_endings

    def stems(self, word: str) -> set[str]:
        """Return the word, and every form of it that is left after taking off up to `most_endings` endings."""
        stems = {word}
        forms = {word}
        for _ in range(self.most_endings):
            shorter_forms = set()
            for form in forms:
                for ending in self.endings:
                    if form.endswith(ending) and len(form) - len(ending) >= self.shortest_stem:
                        shorter_forms.add(form.removesuffix(ending))
            stems |= shorter_forms
            forms = shorter_forms
        return stems


class _Turkish(Grammar):
    def stems(self, word: str) -> set[str]:
        # An indexed token may have lost a final "e" to the English stemmer, so it is also stemmed with that put back.
        with_e = word + "e"
        stems_with_e = super().stems(with_e) - {with_e}
        stems = super().stems(word) | stems_with_e
        hardened = {stem[:-1] + _TURKISH_SOFTENED[stem[-1]] for stem in stems if stem[-1] in _TURKISH_SOFTENED}
        return stems | hardened


def grammar_of(word: str, *, may_be_turkish: bool) -> Grammar | None:
    """Return the grammar of a word's language, or None if it is not Korean, Russian or Turkish.

    Korean and Russian are recognised by their script. Turkish without its accents looks like any Latin text, so the
    caller has to say whether the word may be Turkish.
    """
    if _FIRST_HANGUL <= word[-1] <= _LAST_HANGUL:
        shortest_stem = 1 if len(word) == 2 else 2  # Only a word of two syllables may be cut down to one.
        return Grammar(_KOREAN, shortest_stem=shortest_stem, most_endings=3)
    if _FIRST_CYRILLIC <= word[-1] <= _LAST_CYRILLIC:
        return Grammar(_RUSSIAN, shortest_stem=3, most_endings=1)
    if may_be_turkish and word.isascii() and word.isalpha():
        return _Turkish(_TURKISH, shortest_stem=4, most_endings=4)
    return None


def has_turkish_letters(text: str) -> bool:
    return any(letter in text for letter in _TURKISH_LETTERS)


def ends_as_turkish(word: str) -> bool:
    return len(word) >= _SHORTEST_GUESSED_TURKISH and word.endswith(tuple(_TURKISH_SIGNS.split()))
