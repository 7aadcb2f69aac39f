import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kruskal

from autoaug.report.importance import importance


def draw_points(random, count):
    return [
        {f"p{index}": float(random.random()) for index in range(14)} | {"mode": "abc"[number % 3]}
        for number in range(count)
    ]


def test_a_best_value_in_the_middle_of_a_range_is_found():
    random = np.random.default_rng(0)
    points = draw_points(random, 60)
    found = importance(points, [-abs(point["p3"] - 0.5) + random.normal(0, 0.03) for point in points])
    assert [effect.parameter for effect in found.clear] == ["p3"]
    low, high = found.clear[0].best
    assert 0.2 < low < 0.5 < high < 0.8


def test_a_choice_is_found_and_its_share_is_kruskal_and_wallis_s():
    random = np.random.default_rng(0)
    points = draw_points(random, 30)
    scores = [round((point["mode"] == "b") + random.normal(0, 0.3), 1) for point in points]
    top = importance(points, scores).clear[0]
    assert (top.parameter, top.best) == ("mode", ("b", "b"))
    statistic = kruskal(scores[0::3], scores[1::3], scores[2::3]).statistic
    assert np.isclose(top.share, (statistic - 2) / (30 - 3))


def test_noise_stands_out_in_about_one_search_in_twenty():
    random = np.random.default_rng(0)
    alarms = sum(bool(importance(draw_points(random, 20), random.random(20)).clear) for _ in range(200))
    assert 2 <= alarms <= 20


def test_few_or_equal_trials_tell_nothing():
    random = np.random.default_rng(0)
    assert importance(draw_points(random, 9), random.random(9)) is None
    assert importance(draw_points(random, 20), [0.5] * 20) is None
    assert importance([{"copies": 2}] * 20, random.random(20)) is None


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([0, 1, 0.5, 7, 9, True, "auto"]), st.floats(0, 1)), min_size=10))
def test_a_share_is_a_fraction_for_any_mix_of_choices(trials):
    found = importance([{"p": value} for value, _ in trials], [score for _, score in trials])
    assert found is None or all(0 <= effect.share <= 1 for effect in found.effects)
