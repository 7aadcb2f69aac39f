"""What an edit changed, for showing it. It compares the texts, so it serves every operation alike."""

import re
from difflib import SequenceMatcher
from typing import Literal

Change = tuple[Literal["kept", "removed", "added"], str]
_PIECES = re.compile(r"\w+(?:['’-]\w+)*|\s+|.", re.DOTALL)


def changes(original: str, edited: str) -> list[Change]:
    """Kept and removed pieces join into the original; kept and added ones into the edited text."""
    before, after = _PIECES.findall(original), _PIECES.findall(edited)
    found: list[Change] = []
    for verdict, start, end, new_start, new_end in SequenceMatcher(str.isspace, before, after).get_opcodes():
        found.append(("kept" if verdict == "equal" else "removed", "".join(before[start:end])))
        if verdict != "equal":
            found.append(("added", "".join(after[new_start:new_end])))
    return [change for change in found if change[1]]
