"""How text is edited, whatever the policy's operations are."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from autoaug.schema import Frozen

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class Translator(Frozen):
    """Any two sequence-to-sequence models. A prompt holds `{text}`."""

    forward: str = "Helsinki-NLP/opus-mt-en-de"
    backward: str = "Helsinki-NLP/opus-mt-de-en"
    forward_prompt: str = "{text}"
    backward_prompt: str = "{text}"

    @field_validator("forward_prompt", "backward_prompt")
    @classmethod
    def _hold_the_text(cls, prompt: str) -> str:
        if "{text}" not in prompt:
            raise ValueError(f"the prompt {prompt!r} needs {{text}} where the text goes")
        return prompt


class Editing(Frozen):
    protections: bool = True  # Negations, question words, numbers, ids, code, addresses and placeholders.
    protect: tuple[Phrase, ...] = Field((), max_length=10_000)  # The user's own phrases.
    descriptions: dict[str, Phrase] = Field(default_factory=dict)  # Words for a class, by its label.
    editor: Literal["autoaug", "textaugment"] = "autoaug"  # textaugment knows no protections.
    masked_lm: str = "google-bert/bert-base-cased"
    translator: Translator = Translator()

    @model_validator(mode="after")
    def _keep_promises(self) -> Self:
        if self.editor == "textaugment" and self.protect:
            raise ValueError("textaugment can't protect phrases: drop `protect`, or use `editor: autoaug`")
        return self
