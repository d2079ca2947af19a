"""Lists the fillers, or stop words, of languages other than English, and guesses a text's language from them.

The words are spelled without accents, to match the tokens of the search index.
"""

from __future__ import annotations

from functools import cache

from project_memory.model.text import is_unspaced
from project_memory.recall.english import STOP_WORDS

_BY_LANGUAGE = {
    "czech and slovak": """a aby ale ani ako az by byl byt co do i jak jako je jen jeho jsem jsme jsou k kde kdy kdyz
        ktery ktera ma mi mit muzes na nam ne nebo neni od pak po podle prosim pro proc pri s se si tak take tam ten
        tento to toto tu u uz v ve vse vzdy nikdy z za ze""",
    "dutch": """aan al alle als alsjeblieft altijd bij dan dat de deze die dit door een en er even gaan geen graag
        hebben heeft het hier hoe ik in is je kan kun kunnen maak maar meer met mij moet moeten na naar niet nog nooit
        nu of om ons onze ook op over te tot uit van voor waar waarom wat we wel wij wil wordt worden zijn zo""",
    "french": """a ai ajoute alors apres au aussi aux avant avec avoir bien ca ce cela ces cest cet cette chaque comme
        comment dans de des doit donc dois du dun dune elle en encore est et etre faire fais fait faut il ils jai
        jamais je la le les leur lui ma mais me merci mes moi mon ne nest nos notre nous on ont ou par pas peu peut
        peux plait plus pour pourquoi quand que quel quelle qui quil quoi sa sans se ses si sil son sont sur ta te tes
        toujours tous tout toute toutes tres tu un une utilise veux votre vous y""",
    "german": """aber alle allen alles als also am an auch auf aus bei beim bis bitte da damit dann das dass dem den
        denn der des die dies diese diesem diesen dieser dieses doch du durch ein eine einem einen einer eines einfach
        er es etwas fur gibt habe haben hat hier ich ihr im immer in ins ist ja jetzt kann kannst kein keine keinen
        konnen mach machen mal man mehr mich mir mit muss mussen nach neue nicht nie noch nur ob oder ohne schon sehr
        sein sich sie sind so soll sollen sollte uber um und uns unser unsere vom von vor war warum was weil welche
        wenn werden wie wieder wir wird wo zu zum zur""",
    "indonesian": """ada adalah agar akan apa atau bagaimana bisa buat dalam dan dari dengan di harus ini itu jadi
        jangan jika juga kalau kami karena ke kenapa kita lagi mau pada saja saya selalu semua sudah tapi tidak tolong
        untuk yang""",
    "italian": """a aggiungi agli ai al alla alle anche ancora che chi ci come con cosa cosi da dal dalla dei del della
        delle deve devi di dobbiamo dopo dove e essere fai fare favore gli grazie ha hai ho i il in io la le lo ma mai
        mi molto ne nei nel nella noi non ogni per perche piu poi puo puoi qual quale quando quello questa questo qui
        se sempre senza si sia solo sono su sul sulla ti tra tutti tutto un una uno usa""",
    "polish": """a aby ale albo bardzo bez bo by byc co czy dla dlaczego do dodaj gdy gdzie go i ich jak jako jest
        jesli jeszcze juz kiedy ktora ktore ktory lub ma mamy mi mnie moze mozesz na nam nie nigdy o od oraz po prosze
        przed przez przy sa sie ta tak tam te tego tej ten teraz tez to trzeba tu tylko tym w we wszystkie z za zawsze
        ze zeby zrob""",
    "portuguese": """a agora ainda ao aos aqui as ate cada com como da das de depois deve do dos e ela ele em entao
        essa esse esta este eu faca favor faz fazer foi ha isso isto ja mais mas me meu muito na nao nas no nos nossa
        nosso num numa nunca o onde os ou para pela pelo pode por porque pra precisa qual quando que quero se sem
        sempre ser seu so sobre sua tambem tem todas todos tudo um uma usa usar vamos voce""",
    "russian and ukrainian": """а або але без будет будь бы был была было быть в вам ведь во вот все всегда всех вы где
        да даваи для до добавь должен должна должны его ее если есть еще же за завжди зачем здесь и из или их і к как
        какие какои когда коли которыи ласка ли мене меня ми мне можешь можно мы на надо нам нас наш не него нет ни
        никогда но ну нужно о об он она они от очень по под пожалуиста после потому почему при про с сделаи сеичас со
        та так также там те тебя теперь то тоже только треба тут ты у уже чем через чи что чтобы щоб що це эта эти это
        этого этои этом этот я як""",
    "scandinavian": """af alle alltid altid att at av blir da de dem den denne der det detta dette du efter eller en er
        et ett for fra fran han har her hva hvad hvor hvordan hvorfor hur i ikke inte jag jeg kan man med men mig meg
        na nar nu og och ogsa om oss pa sa ska skal som til till vad var vi vil vill ar""",
    "spanish": """a agrega ahora al algo anade antes aqui asi cada como con cual cuando de debe del desde despues donde
        el ella en entre es esa ese eso esta estan estas este esto estos favor gracias hace hacer hasta hay haz la las
        le lo los mas me mi mucho muy necesito ni no nos nuestra nuestro nunca o otra otro para pero podemos por porque
        puede puedes que quiero se ser si siempre sin sobre solo son su sus tambien te tenemos tiene toda todas todo
        todos tu un una unas uno unos usa usar vamos y ya yo""",
    "turkish": """acaba ama artik asla bana bazi ben bile bir biraz biz bizim bu bunu bunun burada cok cunku da daha de
        degil diye ekle en gerek gibi hangi hep her hic icin ile ise kadar ki lazim lutfen mi misin mu musun nasil ne
        neden nerede o olan olarak olsun once sadece sen sey simdi sonra su sunu tum var ve veya ya yap yok zaman""",
    "vietnamese": """ban bi cac cai can cho chung co cua cung da dang de di duoc gi giup hay khi khong la lai lam luon
        ma minh mot nao nay neu nhu nhung o phai ra roi sao se ta tai thi toi trong tu va vao ve voi""",
    "korean": """같은 것 것을 그 그냥 그래서 그리고 나 내가 너무 다 다시 대해 더 때 또 모든 뭐 부탁해 수 안 어떻게 왜
        우리 우리는 위해 이 이거 이것 이제 있는 있다 있어 잘 저 절대 좀 주세요 줘 지금 하고 하는 하지 한다 할 합니다
        항상 해 해서 해야 해줘""",
    "hindi": """अब आप इस इसे उस एक और कर करना करें करो का कि किया की कृपया के कैसे को क्या क्यों गया जब जो तो था नहीं
        ने पर भी मुझे में मैं यह रहा लिए वह से हम हमेशा ही है हैं हो""",
    "arabic and persian": """أن أو إلى إذا التي الذي ان ثم دائما ذلك على عن فضلك في قد كان كل كيف لا لم لماذا ما مع من
        هذا هذه هل هو هي يجب يمكن آن از است اين این با باید برای به تا در را شود کن کنید که لطفا ما هم همیشه و یک""",
}
_CHINESE_FILLERS = "的了是我你他她它们这那个吗吧呢啊在和就都也不要有一下请帮把给很么什怎为可以能会还再让被对从"
_HIRAGANA = range(0x3040, 0x30A0)  # The code points of the script in which Japanese writes its particles and endings.


def language_of(words: list[str]) -> str:
    """Return the language whose fillers are commonest in `words`: `english`, a key of `_BY_LANGUAGE`, or `unknown`."""
    distinct = set(words)
    english_count = len(distinct & STOP_WORDS)
    if english_count >= len(distinct) / 3:  # With this many English fillers, no other language needs to be tried.
        return "english"
    if foreign_fillers := distinct & _all_fillers():
        likeliest = max(_BY_LANGUAGE, key=lambda language: len(foreign_fillers & fillers_of(language)))
        if len(foreign_fillers & fillers_of(likeliest)) > english_count:
            return likeliest
    return "english" if english_count else "unknown"


@cache
def fillers_of(language: str) -> frozenset[str]:
    """Return the fillers of one language, or none for `english` and `unknown`.

    The languages are kept apart, since a filler of one may matter in another. For example, German "die" and Portuguese
    "os" both carry meaning in English.
    """
    return frozenset(_BY_LANGUAGE.get(language, "").split())


@cache
def _all_fillers() -> frozenset[str]:
    return frozenset(" ".join(_BY_LANGUAGE.values()).split())


def is_unspaced_filler(word: str) -> bool:
    """Whether a Chinese or Japanese word holds a character that serves only grammar.

    These languages are written without spaces, so `word` is one character or a pair. One such character is enough to
    make a pair a filler.
    """
    return is_unspaced(word[0]) and any(letter in _CHINESE_FILLERS or ord(letter) in _HIRAGANA for letter in word)
