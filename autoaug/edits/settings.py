"""How text is edited, whatever the policy's operations are."""

from typing import Literal

from autoaug.schema import Frozen


class Translator(Frozen):
    """Any two sequence-to-sequence models. A prompt holds `{text}`."""

    forward: str = "Helsinki-NLP/opus-mt-en-de"
    backward: str = "Helsinki-NLP/opus-mt-de-en"
    forward_prompt: str = "{text}"
    backward_prompt: str = "{text}"


class Editing(Frozen):
    protections: bool = True  # Negations, question words, numbers, ids, code, addresses and placeholders.
    protect: tuple[str, ...] = ()  # The user's own phrases.
    editor: Literal["autoaug", "textaugment"] = "autoaug"
    masked_lm: str = "google-bert/bert-base-cased"
    translator: Translator = Translator()
