import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from autoaug.training import perturbations
from autoaug.training.perturbations import View

ZERO = torch.zeros(())


def view_of(lengths, seed=0):
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    embeddings = torch.randn(*mask.shape, 8, generator=torch.Generator().manual_seed(seed))
    return View(embeddings, mask, mask.long())


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 30), min_size=1, max_size=5), st.floats(0.01, 1), st.integers(0, 99))
def test_cutoff_blanks_one_inner_span_of_the_right_length(lengths, share, seed):
    view = view_of(lengths)
    cut = perturbations.cutoff(view, torch.tensor(share), ZERO, np.random.default_rng(seed))
    blank = (cut.embeddings == 0).all(dim=-1)
    assert torch.equal(cut.embeddings[~blank], view.embeddings[~blank])
    for row, length in zip(blank, lengths, strict=True):
        places = row.nonzero()[:, 0].tolist()
        assert abs(len(places) - share * max(length - 2, 0)) < 1.001
        assert all(0 < place < length - 1 for place in places)
        assert (np.diff(places) == 1).all()


def test_cutoff_takes_its_share_of_short_texts_too():
    cut = perturbations.cutoff(view_of([6] * 2000), torch.tensor(0.1), ZERO, np.random.default_rng(0))
    assert (cut.embeddings == 0).all(dim=-1).sum() / (4 * 2000) == pytest.approx(0.1, abs=0.01)


def test_noise_is_symmetric_and_bounded():
    view = view_of([50] * 20)
    change = (
        perturbations.noise(view, torch.tensor(0.1), np.random.default_rng(0)).embeddings - view.embeddings
    )
    assert 0.099 < change.abs().max() < 0.1001
    assert abs(change.mean()) < 0.003


@pytest.mark.parametrize("scale", [1, 1e-12])
def test_adversarial_moves_each_token_by_the_magnitude_however_sure_the_model_is(scale):
    view, slope = view_of([4, 4]), view_of([4, 4], seed=1).embeddings
    change = perturbations.adversarial(view, torch.tensor(0.2), slope * scale).embeddings - view.embeddings
    torch.testing.assert_close(change, 0.2 * slope / slope.norm(dim=-1, keepdim=True))


def test_adversarial_leaves_tokens_without_a_gradient_alone():
    view = view_of([4])
    moved = perturbations.adversarial(view, torch.tensor(0.2), torch.zeros(1, 4, 8))
    assert torch.equal(moved.embeddings, view.embeddings)


def test_mixup_mixes_embeddings_and_targets_alike():
    view = view_of([3, 7, 5, 4])
    mixed, targets = perturbations.mixup(view, torch.eye(4), 1.0, np.random.default_rng(1))
    assert targets.max(dim=1).values.min() < 1
    expected = torch.einsum("ij,jld->ild", targets, view.embeddings * view.mask[..., None])
    torch.testing.assert_close(mixed.embeddings, expected)
    assert torch.equal(mixed.mask, targets @ view.mask.float() > 0)
    assert torch.equal(mixed.types, mixed.mask.long())


def test_one_gate_selects_embeddings_mask_and_types():
    before, after = view_of([3, 5]), view_of([7, 2], seed=1)
    gate = torch.tensor([1.0, 0.0], requires_grad=True)
    chosen = perturbations.gated(before, after, gate)
    assert chosen.mask.sum(dim=1).tolist() == chosen.types.sum(dim=1).tolist() == [7, 5]
    torch.testing.assert_close(chosen.embeddings[0], after.embeddings[0])
    assert torch.equal(chosen.embeddings[1, :5], before.embeddings[1])
    assert torch.autograd.grad(chosen.embeddings.sum(), gate)[0].all()
