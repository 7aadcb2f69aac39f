"""Each source of rows must earn its place, and the summary says what it brought."""

import pandas as pd
import pytest

import autoaug
from autoaug.errors import ConfigError, RunError
from autoaug.policy.methods import NoAugmentation, sources_of, text_operations
from autoaug.runs.plan import Plan
from autoaug.search.preparing.stored import stored_inputs
from autoaug.search.trials.trial import work
from autoaug.training import added
from tests.search.simulation import drive, guessing, prepare

QUICK = {"teacher": "none", "trials": 1, "trial_type": "soft-eda"}


def new_texts(tickets, count, seed):
    texts, labels = tickets(count, seed)
    return [f"Hello, ticket {seed}{7919 * row}: {text}" for row, text in enumerate(texts)], labels


def worth(**points):
    return guessing(
        lambda spec: 0.5 + sum(points[name.replace("-", "_")] for name in sources_of(spec.method))
    )


@pytest.mark.parametrize("options", [{"n": 60}, {"folds": 3}])
def test_only_the_sources_that_help_stay(tickets, small_model, options):
    more = {"unlabeled": new_texts(tickets, 40, 8)[0], "extra_rows": new_texts(tickets, 30, 9)}
    folder, inputs = prepare(tickets(700), small_model, **options, **more, **QUICK)
    summary = drive(folder, inputs, worth(class_names=-0.2, copies=0.2, extra_rows=-0.2, unlabeled=0.25))
    assert list(summary.sources) == ["copies", "unlabeled"]
    assert summary.turned_down == ("class-names", "extra-rows")
    assert [gain.mean for gain in summary.sources.values()] == pytest.approx([0.2, 0.25], abs=0.1)
    assert sum(gain.mean for gain in summary.sources.values()) == pytest.approx(summary.gain.mean)
    assert summary.gain_alone == summary.sources["copies"]
    record = autoaug.load_policy(summary.policy).record
    assert sources_of(record.method) == ("copies", "unlabeled")
    assert (record.provenance.sources, record.provenance.turned_down) == (
        summary.sources,
        summary.turned_down,
    )
    plain = [t.spec for t in folder.trials() if t.spec.contender == "no-augmentation"]
    assert plain and all(spec.method == NoAugmentation() for spec in plain)


def test_where_no_source_helps_plain_training_is_published(tickets, small_model):
    folder, inputs = prepare(tickets(700), small_model, n=60, unlabeled=new_texts(tickets, 40, 8)[0], **QUICK)
    summary = drive(folder, inputs, worth(class_names=-0.3, copies=-0.15, unlabeled=-0.3))
    assert (summary.winner, summary.sources) == ("no-augmentation", {})
    assert summary.turned_down == ("class-names", "copies", "unlabeled")
    assert summary.gain.mean == pytest.approx(-0.15, abs=0.1)


def test_a_source_that_wins_on_new_seeds_is_not_called_turned_down(tickets, small_model):
    def skill(spec):
        return 0.7 + bool(sources_of(spec.method)) * (0.2 if spec.final else -0.2)

    summary = drive(*prepare(tickets(700), small_model, n=60, **QUICK), guessing(skill))
    assert summary.sources and summary.sources.keys().isdisjoint(summary.turned_down)


def test_a_space_of_ones_own_is_searched_as_it_is_and_the_texts_are_tried_on_its_winner(tickets, small_model):
    options = {"n": 60, "space": "soft-autoaugment", "trials": 3, "teacher": "none"}
    folder, inputs = prepare(tickets(700), small_model, unlabeled=new_texts(tickets, 40, 8)[0], **options)
    summary = drive(folder, inputs, worth(copies=0.1, unlabeled=0.3))
    assert [bool(t.spec.method.unlabeled) for t in folder.trials() if t.spec.stage == "policy"] == [
        0,
        0,
        0,
        1,
    ]
    assert list(summary.sources) == ["copies", "unlabeled"]


def test_a_fold_trains_without_the_extra_rows_that_come_from_its_own(tickets, small_model):
    texts, labels = tickets(30)
    extra = pd.DataFrame(
        {"text": [f"No. {row * 7919}" for row in range(30)], "label": labels, "source_text": texts}
    )
    _, inputs = prepare((texts, labels), small_model, extra_rows=extra, **QUICK)
    made_from = dict(zip(extra["text"], texts, strict=True))
    for fit in inputs.evaluation.fits():
        taught = {made_from[text] for text in inputs.extra_rows(fit.trained).texts}
        assert taught == set(inputs.splits.train.take(fit.trained).texts)


def test_no_teacher_sees_the_rows_that_score_its_student(tickets, small_model, monkeypatch):
    folder, inputs = prepare(tickets(30), small_model, unlabeled=new_texts(tickets, 40, 8)[0], **QUICK)
    seen, train, committee = set(), added.train, added.Committee
    monkeypatch.setattr(
        added, "train", lambda *given, **more: seen.update(given[1].texts) or train(*given, **more)
    )
    monkeypatch.setattr(added, "Committee", lambda *given: seen.update(given[2].texts) or committee(*given))
    plan, fit = folder.read(Plan), inputs.evaluation.fits()[0]
    method = NoAugmentation(unlabeled={})
    trained = inputs.train(fit.trained, method, plan.recipes[0].model_copy(update={"steps": 2}), seed=0)
    assert seen == set(inputs.splits.train.take(fit.trained).texts)
    assert set(trained.rows.texts).isdisjoint(inputs.splits.train.take(fit.scored).texts)


def test_training_again_gives_the_recorded_score(tickets, tickets_folder, small_model, tmp_path):
    texts, recipe = new_texts(tickets, 40, 9)[0], {"steps": 2, "head": "logistic"}
    (space := tmp_path / "space.yaml").write_text("method: {kind: none, unlabeled: {share: {choice: [1.0]}}}")
    options = {"n": 9, "space": space, "recipe": recipe, "teacher": "none", "confirmation_seeds": 2}
    folder, inputs = prepare(tickets_folder, small_model, unlabeled=texts, **options)

    def trial(inputs, spec):
        result = work(inputs, spec.model_dump())
        return result if spec.method.unlabeled else result | {"score": 0.0, "smooth_score": 0.0}

    policy = autoaug.load_policy(drive(folder, inputs, trial).published["searched"])
    assert not any(text in policy.record.model_dump_json() for text in texts)
    saved = autoaug.train_model(policy, tickets_folder, tmp_path / "model", unlabeled=texts)
    assert saved.card.scores == policy.record.provenance.seed_scores[saved.card.seed].model_dump()
    without = autoaug.train_model(policy, tickets_folder, tmp_path / "model")
    assert any("Give them with --unlabeled" in note for note in without.notes)


def test_training_leaves_out_rows_that_were_turned_down_and_takes_new_ones(tickets, small_model, tmp_path):
    rows, frozen = tickets(30), {"recipe": {"steps": 0, "head": "logistic"}, "race": True}
    judged, new = (new_texts(tickets, 30, seed) for seed in (8, 9))
    folder, inputs = prepare(rows, small_model, extra_rows=judged, **frozen, **QUICK)
    policy = drive(folder, inputs, worth(class_names=0.45, copies=0, extra_rows=-0.6)).policy
    model, written = tmp_path / "model", tmp_path / "rows.csv"
    reordered = judged[0][::-1], judged[1][::-1]
    for extra, is_used in ((reordered, False), (new, True)):
        autoaug.train_model(policy, rows, model, extra_rows=extra, rows_out=written, seed=1)
        assert ("extra" in set(pd.read_csv(written)["origin"])) == is_used


def test_a_run_refuses_unlabelled_texts_that_changed(tickets, tickets_folder, small_model, tmp_path):
    (file := tmp_path / "inbox.txt").write_text("\n".join(new_texts(tickets, 20, 8)[0]))
    folder, _ = prepare(tickets_folder, small_model, n=30, unlabeled=file, **QUICK)
    assert stored_inputs(folder, folder.read(Plan)).pool
    file.write_text("\n".join(new_texts(tickets, 20, 9)[0]))
    with pytest.raises(RunError, match="has changed"):
        stored_inputs(folder, folder.read(Plan))


def test_a_few_blank_rows_cost_no_training(tickets, small_model):
    texts, labels = tickets(30)
    folder, inputs = prepare(([*texts, "Something new"], [*labels, None]), small_model)
    assert inputs.pool is None and "unlabeled" not in folder.read(Plan).sources
    assert any("Left out 1 unlabelled text" in note for note in folder.read(Plan).notes)


@pytest.mark.parametrize("options", [{"n": 30}, {"folds": 3}])
def test_a_robust_search_scores_clean_and_noised_rows(tickets, small_model, options):
    frozen = {"recipe": {"steps": 0, "head": "logistic"}, "race": True}
    folder, inputs = prepare(tickets(300), small_model, robust_to="typos", **options, **frozen, **QUICK)
    assert "typo" in text_operations(folder.read(Plan).spaces[0].at({}))
    summary = drive(folder, inputs, lambda inputs, spec: work(inputs, spec.model_dump()))
    control, ours = summary.arms["no-augmentation"], summary.arms[summary.gain_of]
    assert control.noised < control.metrics["accuracy"]
    both = [(arm.noised + arm.metrics["accuracy"]) / 2 for arm in (ours, control)]
    assert summary.gain.mean == pytest.approx(both[0] - both[1])


def test_a_robust_search_mistypes_the_unlabelled_texts_too(tickets, small_model):
    texts = new_texts(tickets, 20, 8)[0]
    plans = [
        prepare(tickets(30), small_model, **options, **QUICK)[0].read(Plan)
        for options in (
            {"unlabeled": texts, "robust_to": "typos"},
            {"unlabeled": texts},
            {"robust_to": "typos"},
        )
    ]
    settings = [plan.spaces[0].at({}).unlabeled for plan in plans]
    assert [each and each.edited for each in settings] == [0.5, 0.0, None]


def test_typos_are_refused_where_they_would_change_nothing(small_model):
    texts = [f"заказ номер {row * 7919}" for row in range(30)]
    with pytest.raises(ConfigError, match="Latin letters"):
        prepare((texts, ["а", "б"] * 15), small_model, robust_to="typos")
