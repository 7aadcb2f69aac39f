"""The English `a` and `an`, which follow the sound of the next word."""

import re


def _as_pieces(*articles: str) -> frozenset[str]:
    """As they stand among a text's pieces."""
    leads, gaps = ("", *"(\"'“‘"), (" ", "  ", "\n", " \n", "\r\n", "\t", "\xa0")
    return frozenset(lead + article + gap for lead in leads for article in articles for gap in gaps)


ARTICLES = _as_pieces("a", "an", "A", "An", "AN")
ALL_ARTICLES = ARTICLES | _as_pieces("the", "The", "THE")
_VOWEL_SOUND = re.compile(
    r"""
      hour | hono | honest | heir
    | (?! eu | ewe | once | one\b | uni(?!n|m|de) | unanim | u[bkrstv][aeiou] ) [aeiou]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LAST_ARTICLE = re.compile(r"\b(a)n?(?=\s+$)", re.IGNORECASE)


def with_article_for(word: str, before: str) -> str:
    """`before`, with the article at its end in the form that `word` asks for."""
    ending = "" if not _VOWEL_SOUND.match(word) else "N" if word.isupper() and before.isupper() else "n"
    if before == f"a{ending} ":  # Most are right already.
        return before
    article = _LAST_ARTICLE.search(before)
    return before[: article.end(1)] + ending + before[article.end() :] if article else before
