"""The words and spans that carry a text's meaning, which edits leave alone."""

import re
from collections.abc import Sequence


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# After English come French, Spanish, Portuguese, Italian, German, Dutch, Polish and Russian.
NEGATIONS = _words("""
    no not never none nor neither nobody nothing nowhere noone non nope cannot without hardly barely scarcely
    aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt mustnt shouldnt wasnt werent wont
    wouldnt
    ne pas jamais rien aucun aucune sans ni nunca nada nadie ningún ninguna ninguno tampoco não nem nenhum
    nenhuma sem mai niente nessuno nessuna senza nicht nichts nie niemals niemand kein keine keinen keinem
    keiner keines ohne niet niets nooit geen zonder nigdy bez не нет ни никогда ничего без
""")
QUESTION_WORDS = _words("""
    who whom whose what which when where why how
    qui quoi quel quelle quels quelles où quand pourquoi combien qué quién cuál cuándo dónde cómo cuánto
    quem qual quando onde como quanto perché quale wer wen wem wann wo warum wie welche welcher welches wat
    waar wanneer waarom kto gdzie kiedy dlaczego jak кто что где когда почему как сколько
""")
NUMBER_WORDS = _words("""
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million
    billion trillion hundreds thousands millions billions dozen dozens half twice first second third fourth
    fifth sixth seventh eighth ninth tenth
""")
# Each is one word together with its full stop.
ABBREVIATIONS = _words("mr mrs ms dr prof st jr sr inc ltd co corp vs etc approx dept fig vol mt ft lb oz")

GUARDED = NEGATIONS | QUESTION_WORDS | NUMBER_WORDS
_PARTS = re.compile(r"\w+")


def carries_meaning(phrase: str) -> bool:
    """Whether a word or phrase holds a negation, a question word or a number."""
    lower = phrase.lower()
    if lower.isalpha():
        return lower in GUARDED
    if "n't" in lower or "n’t" in lower or lower.startswith(("n'", "n’")):
        return True
    return any(part in GUARDED or part.isdigit() for part in _PARTS.findall(lower))


# What may hold spaces and must stay whole. Lengths are bounded, so that unclosed brackets cost little.
_SPACED = re.compile(
    r"""
      ```.*?``` | `[^`\n]{1,200}`(?!`)                         # code
    | \[[^\[\]\n]{1,80}\] | \{[^{}\n]{1,80}\}                  # placeholders
    | <[^\s<>][^<>\n]{0,200}>                                  # tags
    | \ (?:n't|'(?:s|re|ve|ll|d|m|t))\b                        # contractions that a tokeniser split
    | \d\ (?:[A-Z][a-z]+\ ){1,3}(?:St|Street|Ave|Avenue|Rd|Road|Lane|Drive|Blvd|Boulevard|Way)\b
    """,
    re.VERBOSE | re.DOTALL,
)
_MAY_BE_SPACED = re.compile(r"[`\[{<'0-9]")


class Spans:
    """Finds the protected stretches of a text that can run over several words."""

    def __init__(self, phrases: Sequence[str], protections: bool) -> None:
        self._protections = protections
        longest_first = sorted(phrases, key=len, reverse=True)
        choices = "|".join(r"\s+".join(map(re.escape, phrase.split())) for phrase in longest_first)
        # Looking ahead finds phrases that overlap.
        self._phrases = re.compile(rf"(?<![a-z])(?=({choices})(?![a-z]))", re.IGNORECASE) if phrases else None

    def find(self, text: str) -> list[tuple[int, int]]:
        found = []
        if self._protections and (hint := _MAY_BE_SPACED.search(text)):
            found = [match.span() for match in _SPACED.finditer(text, hint.start() - 2)]
        if self._phrases:
            found = sorted(found + [match.span(1) for match in self._phrases.finditer(text)])
        return found
