import random

import pytest

from tests.tags.samples import FROZEN, search, tagged


@pytest.mark.parametrize("seed", range(3))  # On the first, a policy leads by more than its interval.
def test_shuffled_tags_earn_no_helps(small_model, seed):
    texts, labels = tagged(60, seed)
    random.Random(seed).shuffle(labels)
    options = {"recipe": FROZEN, "race": True, "trials": 6, "trial_type": "soft-eda"}
    _, summary = search((texts, labels), small_model, **options)
    assert summary.verdict != "helps"
    assert any("commonest tags" in note for note in summary.notes)
