"""A policy that is ready to apply. Nothing here imports numpy, pandas, NLTK, torch or Ray."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial, reduce
from operator import add
from typing import Any

from autoaug.data.rows import Label
from autoaug.data.tasks import Task, task_of
from autoaug.edits.collector import collector_paused
from autoaug.edits.draws import draws
from autoaug.edits.editor import Editor, Fitted
from autoaug.edits.lexicon import Lexicon
from autoaug.edits.operations import NEED_SYNONYMS, TFIDF, spelt_out
from autoaug.edits.own.registering import no_such_operation, registered, unknown
from autoaug.edits.words import Reader
from autoaug.errors import PolicyError
from autoaug.policy import inputs
from autoaug.policy.added_rows import ExtraRows
from autoaug.policy.augmented import AugmentedRows
from autoaug.policy.labels import Labelling, match
from autoaug.policy.methods import Edit, Method, family, needs_lexicon, text_operations
from autoaug.policy.record import Record
from autoaug.policy.sources import SOURCES, ClassNameRows, GivenExtraRows, GivenRows, RowSource

_TRIED_ROWS = 200


class Policy:
    def __init__(self, record: Record, lexicon: Lexicon | None = None, fitted: Fitted | None = None) -> None:
        """`fitted` is that of another policy with the same editing settings, to save fitting again."""
        self.record = record
        self.lexicon = lexicon
        self.fitted = fitted or Fitted()

    @property
    def method(self) -> Method:
        return self.record.method

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.record.classes

    def augment(
        self,
        texts: Any,
        labels: Any = None,
        *,
        pairs: Any = None,
        seed: int = 0,
        epoch: int = 0,
        row_ids: Any = None,
        classes: Any = None,
        text_only: bool = False,
        text: str | None = None,
        text_pair: str | None = None,
        label: str | Sequence[str] | None = None,
    ) -> Any:
        """The originals with their copies, as `AugmentedRows`, or as a DataFrame for a DataFrame.

        A row's copies depend on `seed`, `epoch` and its id alone. To work in batches, pass each row's place
        in the whole data as `row_ids`, and add `class_rows()` once. `classes` replaces the policy's own;
        integer labels are then positions in it. `text`, `text_pair` and `label` name a DataFrame's columns,
        and `label` may list a column for each tag. Within autoaug, `classes` may be a whole `Task`.
        """
        if hasattr(texts, "iloc") and hasattr(texts, "columns"):
            from autoaug.policy.frames import augment_frame

            if labels is not None or pairs is not None:
                raise PolicyError(
                    'Name the columns of a DataFrame: augment(frame, text="body", label="team").'
                )
            augment = partial(
                self.augment, seed=seed, epoch=epoch, row_ids=row_ids, classes=classes, text_only=text_only
            )
            return augment_frame(augment, texts, self.classes, text, text_pair, label)
        if (text, text_pair, label) != (None, None, None):
            raise PolicyError(
                "text=, text_pair= and label= name a DataFrame's columns. Pass lists without them."
            )
        if family(self.method) != "text" and not text_only:
            raise PolicyError(
                f"A {self.method.kind} policy acts on embeddings, so augment can't apply it in full. Use "
                "autoaug.integrations.torch.PolicyLoss in your own loop or autoaug.integrations.transformers "
                "with Trainer, or pass text_only=True for its edits of text alone."
            )

        texts, pairs = _sides(texts, pairs)
        labels = None if labels is None else inputs.as_labels(labels, "labels", len(texts))
        labelling = None if labels is None else self._match(labels, classes, batch=row_ids is not None)
        editor = self._editor(texts, pairs, text_operations(self.method), batch=row_ids is not None)
        ids = inputs.as_row_ids(row_ids, len(texts))
        seed, epoch = inputs.as_whole(seed, "seed"), inputs.as_whole(epoch, "epoch")
        given = GivenRows(texts, pairs, labels, labelling, ids, seed, epoch, editor)
        is_whole = bool(texts) and row_ids is None
        with nullcontext() if editor.own else collector_paused():  # A user's function may leave garbage.
            first, *others = [source.rows(given) for source in self._sources if is_whole or source.by_row]
            return reduce(add, filter(None, others), first)

    def class_rows(self, labels: Any = (), *, classes: Any = None) -> AugmentedRows:
        """The rows made from class names, which batches leave out. Pairs of texts have no use for them.

        Their labels are written as those in `labels` are, which may be any sample of yours.
        """
        labelling = self._match(inputs.as_labels(labels, "labels"), classes, batch=False)
        return ClassNameRows(self.record).rows(GivenRows(labelling=labelling))

    def extra_rows(
        self, texts: Any, labels: Any, *, pairs: Any = None, originals: int, classes: Any = None
    ) -> AugmentedRows:
        """Your further labelled rows, such as paraphrases, with the targets and weights to train them with.

        `originals` is the number of your own labelled rows, against which these are weighed. A policy that
        has no settings for extra rows takes the default ones.
        """
        texts, pairs = _sides(texts, pairs)
        labels = inputs.as_labels(labels, "labels", len(texts))
        method = self.method.model_copy(update={"extra_rows": self.method.extra_rows or ExtraRows()})
        labelling, count = self._match(labels, classes, batch=False), inputs.as_whole(originals, "originals")
        given = GivenRows(texts, pairs, labels, labelling, originals=count)
        return GivenExtraRows(self.record.model_copy(update={"method": method})).rows(given)

    def variants(
        self,
        texts: Any,
        pairs: Any,
        operation: str,
        magnitude: float,
        *,
        seed: int = 0,
        epoch: int = 0,
        row_ids: Any = None,
    ) -> tuple[list[str], list[str] | None]:
        """Exactly one variant of each row. The operation `eda` is one of its four, drawn for each row."""
        if unknown({str(operation)} - self.fitted.own.keys()):
            raise PolicyError(no_such_operation(str(operation)))
        if not 0 <= magnitude <= 1:
            raise PolicyError(f"A magnitude is a share of the words, from 0 to 1, not {magnitude}.")
        texts, pairs = _sides(texts, pairs)
        editor = self._editor(texts, pairs, {operation}, batch=row_ids is not None)
        seed, epoch = inputs.as_whole(seed, "seed"), inputs.as_whole(epoch, "epoch")
        ids = inputs.as_row_ids(row_ids, len(texts))
        made = [
            editor.variant(text, pair, operation, magnitude, draws(seed, epoch, row_id))
            for text, pair, row_id in zip(texts, pairs or [None] * len(texts), ids, strict=True)
        ]
        return [copy[0] for copy in made], None if pairs is None else [str(copy[1]) for copy in made]

    def fit(self, texts: Any, pairs: Any = None, *, operations: Iterable[str] = ()) -> "Policy":
        """This policy with TF-IDF weights and generated variants ready, for other `operations` too.

        Those of `operations` that are a user's own are tried here, so that a fault shows before any trial.
        """
        (texts, pairs), others = _sides(texts, pairs), frozenset(operations)
        needed = text_operations(self.method) | others
        fitted = self.fitted.covering(texts + (pairs or []), needed, self.record.editing)
        policy = Policy(self.record, self.lexicon, fitted)
        for name in sorted(others & fitted.own.keys()):
            policy.variants(texts[:_TRIED_ROWS], pairs and pairs[:_TRIED_ROWS], name, Edit().magnitude)
        return policy

    def changeable_share(self, texts: Any, pairs: Any = None) -> float:
        """The share of these rows that at least one of the policy's operations can change."""
        texts, pairs = _sides(texts, pairs)
        names = spelt_out(text_operations(self.method))
        editor = self._editor(texts, pairs, names, batch=False)
        changeable = sum(
            any(editor.can_change(side, name) for side in sides for name in names)
            for sides in (zip(texts, pairs, strict=True) if pairs else zip(texts))
        )
        return changeable / len(texts) if texts else 0.0

    def _match(self, labels: list[Label], classes: Any, batch: bool) -> Labelling:
        if classes is not None and not isinstance(classes, Task):
            classes = task_of(inputs.as_labels(classes, "classes"))
        return match(labels, self.record.task, classes, batch)

    def _editor(self, texts: list[str], pairs: list[str] | None, names: Iterable[str], batch: bool) -> Editor:
        names = frozenset(names)
        if batch and names & TFIDF and self.fitted.tfidf is None:
            raise PolicyError(
                "TF-IDF operations weigh words over the whole corpus, which one batch does not show. "
                "Call policy = policy.fit(all_texts) first."
            )
        fitted = self.fitted.covering(texts + (pairs or []), names, self.record.editing)
        # A policy that needs no synonyms is published without a table, and must edit as it did in its trial.
        own = text_operations(self.method)
        uses_table = not NEED_SYNONYMS.isdisjoint(own | names) or (not own and self.lexicon is not None)
        return Editor(self.record.editing, self._table_reader if uses_table else self._plain_reader, fitted)

    @cached_property
    def _sources(self) -> list[RowSource]:
        return [source(self.record) for source in SOURCES]

    @cached_property
    def _table_reader(self) -> Reader:
        if self.lexicon is None and self.record.lexicon:
            raise PolicyError("This policy lacks its synonym table. Load it with autoaug.load_policy.")
        lexicon = self.lexicon or Lexicon.wordnet()
        if needs_lexicon(self.method):
            self.lexicon = lexicon
        return Reader(self.record.editing, lexicon)

    @cached_property
    def _plain_reader(self) -> Reader:
        return Reader(self.record.editing, None)

    def __reduce__(self) -> tuple[type["Policy"], tuple[Record, Lexicon | None, Fitted]]:
        own = registered(text_operations(self.method) - self.fitted.own.keys()) | self.fitted.own
        return Policy, (self.record, self.lexicon, replace(self.fitted, own=own))

    def __repr__(self) -> str:
        name = self.record.name or "unpublished"
        parts = [f"{name}@{self.record.version}" if self.record.version else name, self.method.kind]
        if operations := text_operations(self.method):
            parts.append("+".join(sorted(operations)))
        if self.classes:
            parts.append(f"{len(self.classes)} classes")
        return f"Policy({', '.join(parts)})"


def _sides(texts: Any, pairs: Any) -> tuple[list[str], list[str] | None]:
    checked = inputs.as_texts(texts, "texts")
    return checked, None if pairs is None else inputs.as_texts(pairs, "pairs", len(checked))
