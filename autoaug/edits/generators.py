"""The models that write variants. This is the only part of editing that needs torch."""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch
import transformers

from autoaug import storage
from autoaug.edits.guards import carries_meaning
from autoaug.edits.settings import Translator
from autoaug.errors import ModelError
from autoaug.terminal import quiet_loading

_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_TEXTS_A_BATCH = 32
_ROWS_A_PASS = 16
_WINDOW_WORDS = 49
_MASK_STRIDE = 7  # One word in seven is hidden at a time, about the share that these models trained on.
_FILLERS = 5
_SENTENCE = re.compile(r"\S.{0,400}?(?:[.!?](?=\s)|(?=\n)|\Z)|\S.{0,400}(?=\s)|\S+", re.DOTALL)
_BEAMS = 4
_MAX_TOKENS = 256


def masked_lm_fillers(texts: Sequence[str], name: str) -> Iterator[dict[str, Any]]:
    """For each text, the offset of each word with the likeliest other words for that place."""
    tokenizer, model = _load(name, transformers.AutoModelForMaskedLM, "masked language model")
    for batch in _batches(texts, f"Making masked-language-model variants with {name}"):
        found: dict[str, Any] = {text: [] for text in batch}
        rows = [(text, *masked) for text in batch for masked in _masked(text, tokenizer.mask_token)]
        for start in range(0, len(rows), _ROWS_A_PASS):
            part = rows[start : start + _ROWS_A_PASS]
            encoded = _encode(tokenizer, [masked for _, masked, _ in part], model)
            with torch.inference_mode():
                logits = model(**encoded).logits
            for row, (text, _, hidden) in enumerate(part):
                guesses = logits[row][encoded["input_ids"][row] == tokenizer.mask_token_id]
                # Truncation may have cut off the last masks.
                for word, ids in zip(hidden, guesses.topk(4 * _FILLERS).indices.tolist(), strict=False):
                    found[text].append((word.start(), _whole_words(tokenizer, ids, word[0])))
        yield found


def _masked(text: str, mask: str) -> Iterator[tuple[str, list[re.Match[str]]]]:
    """Windows of the text that between them hide each word once, with the words that they hide."""
    text = text.replace(mask, "_" * len(mask))  # A mask that the user wrote is not ours to fill.
    words = list(_WORD.finditer(text))
    for first in range(0, len(words), _WINDOW_WORDS):
        last = first + _WINDOW_WORDS
        window = words[first:last]
        end = words[last].start() if last < len(words) else len(text)
        for phase in range(min(_MASK_STRIDE, len(window))):
            hidden = window[phase::_MASK_STRIDE]
            starts = [window[0].start() if first else 0, *(word.end() for word in hidden)]
            ends = [*(word.start() for word in hidden), end]
            yield mask.join(text[start:stop] for start, stop in zip(starts, ends, strict=True)), hidden


def _whole_words(tokenizer: Any, ids: list[int], original: str) -> list[str]:
    words = []
    for token, token_id in zip(tokenizer.convert_ids_to_tokens(ids), ids, strict=True):
        word = tokenizer.decode([token_id]).strip()
        # A piece that continues a word gains no space when it is joined to itself.
        starts_word = token is not None and " " in tokenizer.convert_tokens_to_string([token, token]).strip()
        if starts_word and word.isalpha() and word.lower() != original.lower() and not carries_meaning(word):
            words.append(word)
    return words[:_FILLERS]


def back_translations(texts: Sequence[str], translator: Translator) -> Iterator[dict[str, Any]]:
    """For each text, the round trips of the best few translations. Sentences travel one by one."""
    kind, what = transformers.AutoModelForSeq2SeqLM, "sequence-to-sequence model"
    forward = _load(translator.forward, kind, what)
    backward = (
        forward if translator.backward == translator.forward else _load(translator.backward, kind, what)
    )
    for batch in _batches(texts, f"Back-translating with {translator.forward}"):
        sentences = [(text, found) for text in batch for found in _SENTENCE.finditer(text)]
        abroad = _generate(*forward, translator.forward_prompt, [found[0] for _, found in sentences], _BEAMS)
        home = iter(_generate(*backward, translator.backward_prompt, abroad, 1))
        made: dict[str, Any] = {text: [] for text in batch}
        for text, group in groupby(sentences, key=lambda sentence: sentence[0]):
            versions: list[list[str]] = [[] for _ in range(_BEAMS)]
            end = 0
            for _, found in group:
                for version in versions:
                    version += text[end : found.start()], next(home).strip() or found[0]
                end = found.end()
            joined = ("".join(version) + text[end:] for version in versions)
            made[text] = [variant for variant in dict.fromkeys(joined) if variant != text]
        yield made


def _generate(tokenizer: Any, model: Any, prompt: str, texts: list[str], beams: int) -> list[str]:
    """`beams` outputs for each text. Beam search draws nothing, so batching can't change them."""
    distinct = sorted(dict.fromkeys(texts), key=len)
    outputs: dict[str, list[str]] = {}
    for start in range(0, len(distinct), _ROWS_A_PASS):
        part = distinct[start : start + _ROWS_A_PASS]
        encoded = _encode(tokenizer, [prompt.replace("{text}", text) for text in part], model)
        limit = 2 * encoded["input_ids"].shape[1] + 8
        written = model.generate(
            **encoded, do_sample=False, num_beams=beams, num_return_sequences=beams, max_length=limit
        )
        decoded = tokenizer.batch_decode(written, skip_special_tokens=True)
        outputs |= {text: decoded[row * beams : (row + 1) * beams] for row, text in enumerate(part)}
    return [output for text in texts for output in outputs[text]]


def _encode(tokenizer: Any, texts: list[str], model: Any) -> Any:
    limit = min(_MAX_TOKENS, tokenizer.model_max_length)
    return tokenizer(texts, padding=True, truncation=True, max_length=limit, return_tensors="pt").to(
        model.device
    )


def _batches(texts: Sequence[str], doing: str) -> Iterator[list[str]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    ordered = sorted(texts, key=len)
    starts = range(0, len(ordered), _TEXTS_A_BATCH)
    for start in track(starts, escape(doing), console=Console(file=sys.stderr)):
        yield ordered[start : start + _TEXTS_A_BATCH]


def _load(name: str, kind: Any, what: str) -> tuple[Any, Any]:
    def read(local_files_only: bool) -> tuple[Any, Any, Any]:
        # A policy from anyone may name the model, and transformers would offer to run that model's code.
        where = {"local_files_only": local_files_only, "trust_remote_code": False}
        model, report = kind.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, use_kernels=False, **where
        )
        return transformers.AutoTokenizer.from_pretrained(name, **where), model, report

    try:
        with torch.random.fork_rng(devices=[]), quiet_loading(), storage.explaining_disk_errors("HF_HOME"):
            try:  # What is in the cache needs no network.
                tokenizer, model, report = read(local_files_only=True)
            except OSError:
                tokenizer, model, report = read(local_files_only=False)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        raise ModelError(
            f"Can't load {name!r} as a {what}: {cause} Name another model or a folder."
        ) from error
    if report["missing_keys"]:
        raise ModelError(
            f"{name!r} is no trained {what}: it lacks {min(report['missing_keys'])}. Name another model."
        )
    return tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
