"""Telling a model's refusal from a row. The less an answer looks like a list, the less it takes."""

import re

_CANNOT = (
    r"\bI(?: (?:can ?not|can['’]t|won['’]t|will not|must not|do not|don['’]t)"
    r"|(?: am|['’]m) (?:unable|not able|not going|not allowed) to"
    r"|(?:['’]m not| am not| don['’]t feel) comfortable) "
)
_AS_A_MODEL = (
    r"\bas an? (?:AI|artificial intelligence|(?:large )?language model)\b(?:,| language| I\b| assistant)"
)
# A row may well say "I can't create an account", so within a list only these words are a refusal.
_REFUSING_ROW = re.compile(
    rf"{_CANNOT}(?:(?:help|assist)(?: you)? with (?:that|this|your)|(?:fulfil+|comply with) \w+ request"
    rf"|(?:provide|generate|create|write|produce)\w* (?:\w+ ){{0,3}}(?:content|paraphrases?|training data))"
    rf"|{_AS_A_MODEL}",
    re.IGNORECASE,
)
_REFUSING_TALK = re.compile(
    rf"{_CANNOT}(?:help(?! but)|assist|comply|fulfil|paraphras|rephras|rewrit|engage|participate"
    r"|do (?:that|this)|(?:provid|generat|creat|writ|produc|continu|complet)\w* (?:\w+ ){0,3}"
    r"(?:that|this|these|those|such|content|texts?|examples?|paraphrases?|data)\b)"
    rf"|\bI (?:must|have to) (?:respectfully )?(?:decline|refuse)|\bagainst my \w* ?(?:guidelines|polic)"
    rf"|{_AS_A_MODEL}",
    re.IGNORECASE,
)
_APOLOGY = re.compile(
    rf"{_CANNOT}|^(?:I(?: am|['’]m) )?(?:so |very |really )?(?:sorry|afraid)|^I apologi|^(?:my )?apologies"
    r"|^(?:es )?tut mir leid|^(?:je suis )?désolé|^lo siento|^desculpe|^sinto muito|^mi dispiace"
    r"|^het spijt me|^извините|^(?:很|非常)?抱歉|^对不起|^申し訳|^죄송",
    re.IGNORECASE,
)


def item_refuses(text: str) -> bool:
    """For one item of a list."""
    return bool(_REFUSING_ROW.search(text))


def opening_refuses(talk: str) -> bool:
    """For what a model says before a list."""
    return bool(_REFUSING_TALK.search(talk))


def lone_line_refuses(line: str) -> bool:
    """For an answer of one line, with no number, bullet or quotes."""
    return bool(_APOLOGY.search(line))
