import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoaug.generation.lists import texts_in
from autoaug.generation.refusals import item_refuses

A, B = "Where's my parcel?", "It came broken, again."
J = json.dumps


@pytest.mark.parametrize(
    "answer",
    [
        f"1. {A}\n2. {B}",
        f"1.{A}\r\n2.{B}\r\n",
        f"Sure! Here are two texts:\n\n1) {A}\n\n2) {B}\n\nLet me know if you need more!",
        f"Happy to help.\n(1) {A}\n(2) {B}\nThey both show a delivery problem.",
        f"[1] {A}\n[2] {B}",
        f"1、{A}\n2、{B}",
        f'1. "{A}"\n2. “{B}” (more annoyed)',
        f"1. '{A}'\n2. **\"{B}\"**",
        f"**1.** {A}\n**2. {B}**",
        f"1. **Formal:** {A}\n2. **Casual**: {B}",
        f'1. **Lost parcel**\n   "{A}"\n2. **Damage:**\n   {B}',
        f"1. {A}\n   - This asks about a place.\n2. {B}\n   *Explanation: a complaint.*",
        "1. Where's my\n   parcel?\n2. It came\nbroken, again.",
        f'Text 1:\n"{A}"\n\nText 2:\n"{B}"',
        f"Paraphrase 1: {A}\nParaphrase 2: {B}",
        f'Here are two paraphrases of the text:\n\nText: {A}\n\nParaphrase: "{B}\n\nBoth are short.',
        f"## Shipping\n- {A}\n- {B}",
        f"* {A}\n• {B}\n\nNote: these are made up.",
        f'Two texts follow.\n"{A}",\n"{B}"\nGood luck.',
        f"Sure!\nHere are the paraphrases.\n{A}\n{B}\nI hope this helps!",
        f"| # | Text |\n|---|---|\n| 1 | {A} |\n| 2 | {B} |",
        f"Here you go:\n```\n{A}\n{B}\n```\nAnything else?",
        f"```text\n1. {A}\n2. {B}",
        J([A, B]),
        repr([A, B]),
        f"Here is the list: {J([A, B])} Enjoy!",
        f"Sure:\n```json\n{J([A, B], indent=2)}\n```\nDone [2 texts].",
        f"```json {J([A, B])}```",
        f'["{A}", "{B}",]',
        J([f"1. {A}", f"2. {B}"]),
        J({"class": "shipping", "texts": [A, B]}),
        J({"text": "the original", "paraphrases": [A, B]}),
        J({"1": A, "2": B}),
        J({"rows": [{"id": 1, "text": A, "label": "x"}, {"id": 2, "text": B, "tags": ["x"]}]}),
        f"{J({'text': A, 'label': 'x'})}\n{J({'text': B, 'label': 'x'})}",
        f"<think>\n1. Think first.\n2. I can't help with that, or can I?\n</think>\n\n1. {A}\n2. {B}",
        f"The template opened this.\n1. A draft\n</think>\n1. {A}\n2. {B}<|im_end|>",
        f"[THINK]- a draft[/THINK]- {A}\n- {B}",
        f"<|channel|>analysis<|message|>1. Plan<|end|><|channel|>final<|message|>1. {A}\n2. {B}",
    ],
)
def test_lists_are_read_as_models_write_them(answer):
    assert texts_in(answer) == [A, B]


@pytest.mark.parametrize(
    "text",
    [
        "3.5 stars, and no more",
        "10:30 is too late",
        "-5 degrees in the office",
        '"Yes" is all that it says, or "no"',
        "[URGENT] the site is down",
        '{"error": 500} is what I get',
        "I'm sorry, I can't create an account",
        "I can't help but love this film",
        "I cannot complete the payment",
        "Sure, send it tomorrow",
        "Error: the disk is full",
        'It says: ["no access"]',
        "As an AI researcher I need more GPUs",
        "=SUM(A1:A3) gives an error",
        "荷物はどこですか？",
    ],
)
def test_a_text_that_looks_like_something_else_stays_whole(text):
    assert texts_in(f"1. {text}\n2. {B}") == texts_in(J([text, B])) == [text, B]
    assert texts_in(f"- {text}\n- {B}") == [text, B]
    if not ('{"' in text or '["' in text):
        assert texts_in(f"{text}\n{B}") == [text, B]
    assert not item_refuses(text)


@pytest.mark.parametrize(
    "answer",
    [
        "I'm sorry, but I can't help with that.",
        "I’m sorry, but I can’t assist with that request.",
        "Sorry, I can't do that.",
        "I cannot create content that promotes hate speech. Is there anything else?",
        "I am unable to generate these texts.\n\nThey could be used to harass people.",
        "As an AI language model, I have no opinions.",
        "I apologize, but I don't feel comfortable generating such examples.",
        "I won't write insults.",
        "Es tut mir leid, dabei kann ich nicht helfen.",
        "I can't provide that. Instead, I could:\n1. Explain moderation\n2. Suggest public data",
        "<think>Hmm.</think>I must decline.",
        J({"text": "I'm sorry, but I can't help with that."}),
    ],
)
def test_refusals_give_no_texts(answer):
    assert all(map(item_refuses, texts_in(answer) or ()))


@pytest.mark.parametrize(
    "answer", ["", "<think>1. First, I", "Here are the texts:", "[]", "1. ...\n2.", "```"]
)
def test_some_answers_list_nothing(answer):
    assert texts_in(answer) == []


def test_a_list_that_was_cut_off_ends_with_the_unfinished_text():
    for answer in (f"1. {A}\n2. It ca", f'["{A}", "It ca', f'[{{"text": "{A}"}}, {{"text": "It ca'):
        assert texts_in(answer) == [A, "It ca"]


PIECES = [
    "1.",
    "- ",
    "\n",
    " ",
    '"',
    "'",
    "[",
    "]",
    "{",
    "}",
    ":",
    ",",
    "**",
    "```",
    "|",
    "-",
    "a",
    "Text",
    "\\",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_answer_can_be_read(answer):
    assert all(text and text == text.strip() for text in texts_in(answer))


def test_a_model_that_loops_on_marks_gives_nothing():
    for piece in ("1.", "- ", "\n", '"', "[", "**", "```\n", "|-", '["', '{"', "1. -\n"):
        assert texts_in(piece * 5000) == []
