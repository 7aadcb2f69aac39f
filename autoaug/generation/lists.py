"""Finding the texts in what a model wrote: a list of some kind, with talk and reasoning around it."""

import re
from collections.abc import Iterator

import json_repair

from autoaug.data.columns import names
from autoaug.generation.refusals import lone_line_refuses, opening_refuses

MOST_CHARACTERS = 200_000  # Of an answer, after its reasoning. The rest is not read.

_THOUGHT = r"(?:think|thinking|thought|reasoning|analysis)"
_REASONING_ENDS = re.compile(
    rf"</{_THOUGHT}>|\[/THINK\]|<channel\|>|<\|channel\|>final<\|message\|>", re.IGNORECASE
)
_REASONING_STARTS = re.compile(rf"<{_THOUGHT}>|\[THINK\]|<\|channel\|?>", re.IGNORECASE)
_TOKENS = re.compile(r"<\|\w{1,30}\|>|</s>|<end_of_turn>|</?answer>")
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[\w+-]*|```[ \t]*$", re.MULTILINE)
_JSON = re.compile(r"""(?:^|:)[ \t]*(?=\[\s{0,80}(?:["'{]|\])|\{\s{0,80}["'])""", re.MULTILINE)

_NOUN = r"(?:new )?(?:text|example|paraphrase|sentence|option|version|variation|row)"
_NUMBERED = re.compile(
    rf"(?:#+ )?(\*\*)?(?:{_NOUN} ?#?\d{{1,3}}[.:)]|[(\[]\d{{1,3}}[)\]]"
    r"|\d{1,3}(?:[.):](?!\d)|[、．）]))(?(1)(?:\*\*)?)",
    re.IGNORECASE,
)
_BULLETED = re.compile(r"[-*+–—>](?: |$)|[•·●▪◦]")
_TITLED = re.compile(rf"(?:original )?{_NOUN}:", re.IGNORECASE)
_MARKERS = (_NUMBERED, _BULLETED, _TITLED)  # Where an answer has several kinds, the first makes the list.
_TABLE_RULE = re.compile(r"\|[ :|-]*-[ :|-]*")
_HEADING = re.compile(rf"\*\*[^*]{{1,60}}(?::\*\*|\*\* ?[:–-]) ?|{_NOUN}(?: #?\d+)?: ", re.IGNORECASE)
_QUOTED = re.compile(
    r"""(?:"([^"]+)"|“([^”]+)”|„([^“]+)“|«([^»]+)»|「([^」]+)」|`([^`]+)`|\*{1,2}([^*]+)\*{1,2}"""
    r"""|['‘]((?:[^'’]|(?<=\w)['’](?=\w))+)['’])[,.]?(?: \([^()]*\))?"""
)
_TALK = re.compile(
    r"(?:sure|certainly|of course|okay|ok|absolutely)(?:[!.]$|[!,.] (?:here|i can|i will|i['’][dl]|below))"
    r"|(?:here|below) (?:are|is|you go)\b.{0,80}"
    r"\b(?:texts?|examples?|paraphrases?|list|sentences?|versions?)\b"
    r"|here you go|(?:i )?hope (?:this|these|that) help|let me know if you|would you like (?:me|more)"
    r"|feel free to (?:ask|let)|note:|(?:these|each of these) (?:texts|examples|paraphrases|sentences)\b",
    re.IGNORECASE,
)
# Fields of an object that hold no text to train on.
_NOT_TEXTS = names.LABEL | {"tags", "classes", "id", "original", "explanation", "reason", "error", "message"}


def texts_in(answer: str) -> list[str] | None:
    """The texts that an answer lists, in order, or None if the model refused."""
    spoken = _REASONING_STARTS.split(_REASONING_ENDS.split(answer)[-1])[0]
    spoken = _TOKENS.sub("", spoken[:MOST_CHARACTERS])
    before, *fenced = _FENCE.split(spoken)
    body = "\n".join(fenced[::2]) if fenced and fenced[0].strip() else before
    opening, texts = _from_json(body) or _from_lines([line for line in body.splitlines() if line.strip()])
    if opening_refuses(opening if body is before else f"{before} {opening}"):
        return None
    if texts == [" ".join(spoken.split())] and lone_line_refuses(texts[0]):
        return None
    return [text.strip() for text in texts if any(map(str.isalpha, text))]


def _from_json(body: str) -> tuple[str, list[str]] | None:
    """What was said before the JSON, and its texts. Models leave out commas, quotes and the end."""
    if not (start := _JSON.search(body)):
        return None
    lead = body[: start.end()].rpartition("\n")[2].lstrip()
    if any(marker.match(lead) for marker in _MARKERS):  # Then it is part of a text.
        return None
    end = max(body.rfind("]"), body.rfind("}")) + 1
    is_closed = end > start.end() and '"' not in body[end:].partition("\n\n")[0]
    try:
        # In a list, since there may be an object on each line.
        content = json_repair.loads(
            f"[{body[start.end() : end]}]" if is_closed else f"[{body[start.end() :]}"
        )
        return body[: start.start()], list(_strings(content))
    except (ValueError, RecursionError):
        return "", []


def _strings(content: object) -> Iterator[str]:
    if isinstance(content, str):
        yield content[marker.end() :].strip() if (marker := _NUMBERED.match(content)) else content.strip()
    elif isinstance(content, list):
        for item in content:
            yield from _strings(item)
    elif isinstance(content, dict):
        # An object may also hold the label, the original text or an explanation.
        fields = {names.folded(name): value for name, value in content.items()}
        chosen = (
            [value for name, value in fields.items() if re.match("paraphrase|rewrit|new_text", name)]
            or [value for name, value in fields.items() if isinstance(value, list) and name not in _NOT_TEXTS]
            or [value for name, value in fields.items() if name in names.TEXT - _NOT_TEXTS][:1]
            or [value for name, value in fields.items() if name not in _NOT_TEXTS]
        )
        yield from _strings(chosen)


def _from_lines(lines: list[str]) -> tuple[str, list[str]]:
    """What was said before the list, and its texts. Without any marks, the first line may be either."""
    bare = [" ".join(line.split()) for line in lines]
    for marker in _MARKERS:
        if starts := [place for place, line in enumerate(bare) if marker.match(line)]:
            items = zip(starts, [*starts[1:], len(lines)], strict=True)
            texts = [text for start, end in items for text in _item(marker, lines[start:end])]
            return " ".join(bare[: starts[0]]), texts
    if rules := [place for place, line in enumerate(bare) if _TABLE_RULE.fullmatch(line)]:
        rows = [line for line in bare[rules[0] + 1 :] if line.startswith("|")]
        return " ".join(bare[: rules[0]]), [_unwrapped(max(row.split("|"), key=len)) for row in rows]
    said = [line for line in bare if not (_is_heading(line) or _TALK.match(line))]
    quoted = [line for line in said if _QUOTED.fullmatch(line)]
    return " ".join(bare[:1]), list(map(_unwrapped, quoted if len(quoted) > 1 else said))


def _item(marker: re.Pattern[str], lines: list[str]) -> list[str]:
    """The text of an item, from its first line and the lines up to the next item."""
    first, *rest = (" ".join(line.split()) for line in lines)
    found = marker.match(first)
    assert found
    first = first[found.end() :].strip()
    if first.count("**") == 1:  # The bold type began before the number.
        first = f"**{first}"
    if not first or first.endswith((":", ":**")) or (rest and _is_heading(first) and lines[1][0].isspace()):
        # It is only a title, and the texts are under it.
        bullets = [line[bullet.end() :] for line in rest if (bullet := _BULLETED.match(line))]
        return [_unwrapped(line) for line in bullets or rest[:1] if not _TALK.match(line)]
    for line, bare in zip(lines[1:], rest, strict=True):
        goes_on = line[0].isspace() or (bare[0].islower() and first[-1] not in '.!?"”')
        if not goes_on or _BULLETED.match(bare) or _TALK.match(bare) or bare[0] in "(*_":
            break
        first += f" {bare}"
    return [_unwrapped(first)]


def _is_heading(line: str) -> bool:
    return bool(line.endswith((":", "：", ":**")) or re.fullmatch(r"#+ .*|\*\*[^*]+\*\*", line))


def _unwrapped(text: str) -> str:
    """Without a title before it, quotes or bold type around it, and a remark after those."""
    text = text.strip()
    if title := _HEADING.match(text):
        text = text[title.end() :]
    for _ in range(2):
        if found := _QUOTED.fullmatch(text):
            text = next(filter(None, found.groups())).strip()
    if text.count('"') == 1 and text.startswith('"'):  # The model forgot to close it.
        text = text[1:]
    return re.sub(r"\*\*(\w[^*]*)\*\*", r"\1", text)
