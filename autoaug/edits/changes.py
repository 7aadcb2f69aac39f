"""What an edit changed, for showing it. It compares the texts, so it serves every operation alike."""

import re
from difflib import SequenceMatcher
from typing import Literal

Change = tuple[Literal["kept", "removed", "added"], str]
_PIECES = re.compile(r"\w+(?:['’-]\w+)*|\s+|.", re.DOTALL)


def changes(original: str, edited: str, most_words: int = 120) -> list[Change]:
    """Kept and removed pieces join into the original; kept and added ones into the edited text.

    Longer texts are compared as far as `most_words`, and end in an ellipsis.
    """
    before, after = _PIECES.findall(original), _PIECES.findall(edited)
    most = 2 * most_words  # A word and the space after it.
    is_cut = max(len(before), len(after)) > most
    found: list[Change] = []
    steps = SequenceMatcher(None, before[:most], after[:most], autojunk=False).get_opcodes()
    if is_cut and len(steps) > 1 and steps[-1][0] != "equal":
        steps.pop()  # The two were cut at different words.
    for verdict, start, end, new_start, new_end in steps:
        found.append(("kept" if verdict == "equal" else "removed", "".join(before[start:end])))
        if verdict != "equal":
            found.append(("added", "".join(after[new_start:new_end])))
    found.append(("kept", " ..." * is_cut))
    return [change for change in found if change[1]]
