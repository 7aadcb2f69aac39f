"""The words and spans that carry a text's meaning, which edits leave alone."""

import re
import unicodedata
from collections.abc import Sequence


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# The languages that `languages` can recognise come first. The others are here so that a swap leaves their
# negations in place, and for texts that mix them with English. `don t` is what stripping punctuation leaves.
_NEGATIONS = {
    "English": """
        no not never none nor neither nobody nothing nowhere noone non nope nah cannot without hardly barely
        scarcely rarely seldom unable aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt
        mightnt mustnt neednt shant shouldnt wasnt werent wont wouldnt
        aren couldn didn doesn don hadn hasn haven isn shouldn wasn weren wouldn t nt
    """,
    "French": "ne pas jamais rien aucun aucune sans ni guère nul nulle",
    "Spanish": "nunca jamás nada nadie ningún ningun ninguna ninguno tampoco sin",
    "Portuguese": "não nao nem nenhum nenhuma ninguém sem tampouco",
    "Italian": "mai niente nulla nessun nessuno nessuna senza né neanche nemmeno neppure mica",
    "German": """
        nicht nichts nie niemals niemand nirgends nein kein keine keinen keinem keiner keines keins keineswegs
        ohne weder kaum nix nich nirgendwo
    """,
    "Dutch": "niet niets niks nooit nergens geen zonder nee noch",
    "Swedish": "inte ej icke aldrig ingen inget inga ingenting ingenstans utan nej varken knappast",
    "Danish and Norwegian": "ikke ikkje aldri intet uden uten nei hverken verken",
    "Polish": "nigdy nigdzie nic nikt bez ani żaden żadna żadne żadnego żadnej żadnych",
    "Russian": "не нет ни никогда ничего ничто никто нигде никак никакой нельзя без",
    "Indonesian and Malay": """
        tidak tak bukan belum jangan tanpa tiada kurang tidaklah bukanlah bukannya takkan takde
        nggak gak enggak engga ga ngga nggk ngk gk kagak ndak tdk blm bkn jgn
    """,
    "Turkish": "değil degil yok hiç hayır asla kimse",
    "Hindi": "नहीं नही नहिं न ना मत बिना बगैर बग़ैर nahi nahin nahee nhi nai",
    "others": """
        nu niciodată nimic fără sincs nincs soha ei eivät mitte nav ekki
        nije nikad není nikdy ні немає ніколи няма није δεν μην όχι không chưa chẳng hindi wala
        huwag hapana না নয় لا ليس لم لن ما غير نہیں نه نیست לא אין 안 못
    """,
}
NEGATIONS = word_set(" ".join(_NEGATIONS.values()))
QUESTION_WORDS = word_set("""
    who whom whose what which when where why how
    qui quoi quel quelle quels quelles où quand pourquoi combien qué quién cuál cuándo dónde cómo cuánto
    quem qual quando onde como quanto perché quale wer wen wem wann wo warum wie welche welcher welches wat
    waar wanneer waarom kto gdzie kiedy dlaczego jak кто что где когда почему как сколько
""")
NUMBER_WORDS = word_set("""
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million
    billion trillion hundreds thousands millions billions dozen dozens half twice first second third fourth
    fifth sixth seventh eighth ninth tenth
""")
# Each is one word together with its full stop.
ABBREVIATIONS = word_set("mr mrs ms dr prof st jr sr inc ltd co corp vs etc approx dept fig vol mt ft lb oz")

GUARDED = NEGATIONS | QUESTION_WORDS | NUMBER_WORDS
_PARTS = re.compile(r"[^\s!-/:-@\[-`{-~¡«»¿‐-‧،؟।]+")  # `\w` would cut Hindi words at their vowels.


def carries_meaning(phrase: str) -> bool:
    """Whether a word or phrase holds a negation, a question word or a number."""
    lower = phrase.lower()
    if lower.isalpha():
        return lower in GUARDED
    if "n't" in lower or "n’t" in lower or lower.startswith(("n'", "n’")):
        return True
    parts = _PARTS.findall(unicodedata.normalize("NFC", lower))
    return any(part in GUARDED or part.isdigit() for part in parts)


# What may hold spaces and must stay whole. Lengths are bounded, so that unclosed brackets cost little.
# Each branch looks back at one first character, because a search for a set of characters is quick.
_SPACED = re.compile(
    r"""
    [`\[{<'0-9] (?! (?<=[0-9])[^\ ] | (?<=[a-mo-z]') )  # Most digits and apostrophes start nothing.
    (?:
      (?<=`)``.*?``` | (?<=`)[^`\n]{1,200}`(?!`)                       # code
    | (?<=\[)(?!\w{1,80}\])[^\[\]\n]{1,80}\] | (?<=\{)[^{}\n]{1,80}\}  # placeholders
    | (?<=<)[^\s<>][^<>\n]{0,200}>                                     # tags
    | (?P<split> (?<=\ n')t\b | (?<=\ ')(?:s|re|ve|ll|d|m|t)\b )       # contractions that a tokeniser split
    | (?<=\d)\ (?:[A-Z][a-z]+\ ){1,3}(?:St|Street|Ave|Avenue|Rd|Road|Lane|Drive|Blvd|Boulevard|Way)\b
    )""",
    re.VERBOSE | re.DOTALL,
)


class Spans:
    """Finds the protected stretches of a text that can run over several words."""

    def __init__(self, phrases: Sequence[str], protections: bool) -> None:
        self._protections = protections
        longest_first = sorted(phrases, key=len, reverse=True)
        choices = "|".join(r"\s+".join(map(re.escape, phrase.split())) for phrase in longest_first)
        # Looking ahead finds phrases that overlap.
        self._phrases = re.compile(rf"(?<![a-z])(?=({choices})(?![a-z]))", re.IGNORECASE) if phrases else None
        # Whether `find` is worth calling. It runs for every text, and most have no span.
        self.may_be_in = bool if phrases or not protections else _SPACED.search

    def find(self, text: str) -> list[tuple[int, int]]:
        found = []
        match = _SPACED.search(text) if self._protections else None
        while match:
            # A split contraction reaches back over its space, to join the word before it.
            found.append(
                (text.rindex(" ", 0, match.start()) if match["split"] else match.start(), match.end())
            )
            match = _SPACED.search(text, match.end())
        if self._phrases:
            found = sorted(found + [match.span(1) for match in self._phrases.finditer(text)])
        return found

    def phrases_in(self, text: str) -> list[str]:
        """The user's own phrases, as they stand in the text."""
        return self._phrases.findall(text) if self._phrases else []
