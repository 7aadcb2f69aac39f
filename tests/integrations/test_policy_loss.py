import pytest
import torch
import transformers

from autoaug.errors import ModelError, PolicyError
from autoaug.integrations.policy_loss import PolicyLoss
from autoaug.policy.methods import Dnd, Perturbation, Snapshot, Stage
from autoaug.policy.policy import Policy
from autoaug.policy.record import Record

QUICK = Dnd(policy_rate=0.2, reconstruction_weight=0)


def policy_of(method):
    return Policy(Record(name="tickets", version=1, method=method))


@pytest.fixture(scope="module")
def tokenizer(small_model):
    return transformers.AutoTokenizer.from_pretrained(small_model)


@pytest.fixture
def classifier(tiny_models, small_model):
    def classifier(name="bert", num_labels=3):
        torch.manual_seed(0)
        return transformers.AutoModelForSequenceClassification.from_pretrained(
            {**tiny_models, "small": small_model}[name], num_labels=num_labels
        )

    return classifier


@pytest.fixture(scope="module")
def batch(tokenizer, tickets):
    return {**tokenizer(tickets(6)[0], padding=True, return_tensors="pt"), "labels": torch.arange(6) % 3}


@pytest.mark.parametrize("mode", ["learn", "frozen", "replay"])
def test_a_users_loop_trains_with_it(classifier, tokenizer, batch, mode):
    model = classifier("small").train()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3, fused=True)
    policy_loss = PolicyLoss(policy_of(Dnd(policy_rate=0.2)), model, tokenizer, mode)
    for step in range(8):
        policy_loss(batch, progress=step / 8).backward()
        optimizer.step()
        optimizer.zero_grad()
    assert model.eval()(**batch).loss < 0.9
    learned = policy_loss.learned()
    assert bool(learned.method.trajectory) == (learned.record.version is None) == (mode == "learn")


@pytest.mark.parametrize("mode", ["frozen", "learn"])
def test_gradients_accumulate_as_for_any_loss(classifier, tokenizer, batch, mode):
    def gradients(accumulate):
        model = classifier()
        accumulate(PolicyLoss(policy_of(QUICK), model, tokenizer, mode), model)
        return [value.grad for value in model.parameters()]

    def one_by_one(policy_loss, _):
        for _ in range(4):
            (policy_loss(batch) / 4).backward()

    def together(policy_loss, model):
        losses = torch.stack([policy_loss(batch) for _ in range(4)])
        assert all(value.grad is None for value in model.parameters())
        losses.mean().backward()

    torch.testing.assert_close(gradients(one_by_one), gradients(together), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ["bert", "roberta", "deberta-v3"])
def test_the_loss_is_the_models_own_plus_that_of_the_view(classifier, tokenizer, batch, name):
    model = classifier(name)
    plain = model(**batch).loss
    faint, strong = (
        PolicyLoss(policy_of(Perturbation(operation="adversarial", magnitude=size)), model, tokenizer)
        for size in (1e-9, 0.05)
    )
    assert faint(batch).item() == pytest.approx(2 * plain.item())
    assert strong(batch) > faint(batch)
    with torch.no_grad():
        assert strong(batch).item() == pytest.approx(plain.item())


def test_soft_labels_and_numbers_reach_the_loss(classifier, tokenizer, batch):
    policy = policy_of(Perturbation(operation="noise", magnitude=1e-9))
    inputs = {name: value for name, value in batch.items() if name != "labels"}
    soft, numbers = torch.tensor([[0.7, 0.2, 0.1]] * 6), torch.arange(6) / 2
    for labels, count, measure in [
        (soft, 3, torch.nn.functional.cross_entropy),
        (numbers[:, None], 1, torch.nn.functional.mse_loss),
    ]:
        model = classifier(num_labels=count)
        loss = PolicyLoss(policy, model, tokenizer)({**inputs, "labels": labels})
        assert loss.item() == pytest.approx(2 * measure(model(**inputs).logits, labels).item(), rel=1e-5)


@pytest.mark.parametrize("pairs", [None, ["is the parcel late", "the menu is slow today"]])
def test_decoded_ids_are_edited_as_the_texts_would_be(classifier, tokenizer, pairs):
    texts = ["my invoice looks wrong again", "the screen is broken"]
    batch = {**tokenizer(texts, pairs, padding=True), "labels": [0, 1]}
    model = classifier()

    def loss(gate, **given):
        stage = Stage(probabilities={"eda": 1}, magnitudes={}, gate=gate)
        method = QUICK.model_copy(update={"trajectory": (Snapshot(progress=1, sub_policies=((stage,),)),)})
        return PolicyLoss(policy_of(method), model, tokenizer)(batch, **given)

    assert loss(1) == loss(1, texts=texts, pairs=pairs)
    assert loss(1) != loss(0)


def test_it_works_under_autocast_with_checkpointing_and_leaves_the_global_generator(
    classifier, tokenizer, batch
):
    model = classifier().train()
    model.activation_checkpointing_enable()
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    kinds = set()
    model.classifier.register_forward_hook(lambda _, __, logits: kinds.add(logits.dtype))
    state = torch.get_rng_state()
    policy_loss = PolicyLoss(policy_of(Dnd(pool=("adversarial",))), model, tokenizer, "learn")
    with torch.autocast("cpu", torch.bfloat16):
        loss = policy_loss(batch)
    loss.backward()
    assert kinds == {torch.bfloat16}
    assert all(value.grad.isfinite().all() for value in model.parameters())
    assert torch.equal(torch.get_rng_state(), state)


def test_a_policy_file_and_a_model_built_in_memory_work(classifier, tokenizer, batch, tmp_path):
    config = classifier().config
    config.name_or_path = ""
    model = transformers.AutoModelForSequenceClassification.from_config(config).to(torch.bfloat16)
    (tmp_path / "policy.json").write_text(Record(method=Dnd()).model_dump_json())
    PolicyLoss(tmp_path / "policy.json", model, tokenizer)(batch).backward()
    assert model.classifier.weight.grad.any()


def test_mistakes_name_their_cause(classifier, tokenizer, batch):
    model, policy = classifier(), policy_of(QUICK)
    with pytest.raises(PolicyError, match="edits text only"):
        PolicyLoss("builtin:aeda", model, tokenizer)
    with pytest.raises(PolicyError, match="Did you mean 'frozen'"):
        PolicyLoss(policy, model, tokenizer, "froze")
    decoder = transformers.GPT2ForSequenceClassification(transformers.GPT2Config(n_layer=1, n_embd=12))
    with pytest.raises(ModelError, match="Give an encoder"):
        PolicyLoss(policy, decoder, tokenizer)
    replay = PolicyLoss(policy, model, tokenizer, "replay")
    for changes, progress, message in [
        ({}, None, "Pass progress"),
        ({}, 40, "from 0 to 1"),
        ({"labels": None}, 0, "no labels"),
        ({"labels": torch.arange(6)}, 0, "from 0 to 2"),
    ]:
        with pytest.raises(PolicyError, match=message):
            replay({**batch, **changes}, progress)
