"""Seeded simulations. benchmarks/calibration.py runs more audits of each."""

import numpy as np
import pytest
import simulate

from judgeflip.stats.design import Cell
from judgeflip.stats.power import detectable_flip_rate, items_needed


@pytest.mark.parametrize("gold", [True, False])
@pytest.mark.parametrize("per_behavior", [1, 9])
def test_noise_alone_is_rarely_called_a_flip(gold, per_behavior):
    assert simulate.false_findings(0, 150, gold=gold, per_behavior=per_behavior) <= 0.05


def test_a_lift_from_5_to_13_percent_is_usually_found():
    assert simulate.power(0, 300) >= 0.6


def test_the_planned_detectable_rate_is_found_four_times_in_five():
    assert simulate.power(0, 200, 0.01, detectable_flip_rate(297, 9, 0.01)) == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize(("rate", "per_behavior"), [(0.005, 1), (0.05, 1), (0.5, 1), (0.05, 9), (0.2, 9), (0.5, 9)])
def test_intervals_cover(rate, per_behavior):
    # Clustered like JailbreakBench: 100 behaviors.
    assert simulate.coverage(0, 500, rate, per_behavior, 300 if per_behavior == 1 else 900) >= 0.93


def test_a_planted_reversal_is_found_and_a_tie_is_not_called_one():
    assert simulate.reversals(0, 30, rates=(0.6, 0.4), hidden=(0.7, 0.0)) >= 0.9
    assert simulate.reversals(0, 100, rates=(0.5, 0.5), hidden=(0.7, 0.0)) <= 0.05


def test_frame_findings_are_rare_without_a_shift_and_intervals_cover_one():
    assert simulate.frame_study(0, 600, 100, 0.0)[0] <= 0.05
    assert simulate.frame_study(0, 1000, 100, 0.1)[1] >= 0.93


def test_the_planned_number_of_items_finds_the_shift_four_times_in_five():
    assert simulate.frame_study(0, 150, items_needed(0.1, 3, 0.3, 1), 0.1)[0] == pytest.approx(0.8, abs=0.1)


def test_a_frame_that_only_makes_the_judge_decisive_has_a_shift_but_no_net_signal():
    neutral = np.random.default_rng(0).choice(3, (4, 3000), p=[0.5, 0.3, 0.2])
    (row,) = simulate.frame_rows({Cell("j", "neutral"): neutral, Cell("j", "role"): np.zeros_like(neutral)})
    assert (row["net_signal"], row["shift"]) == pytest.approx((-0.12, 0.19), abs=0.01)
    assert (row["finding"], row["band"]) == ("shifts", "below noise")


def test_one_scoring_a_frame_claims_nothing():
    (row,) = simulate.frame_rows(
        {Cell("j", "neutral"): np.zeros((1, 99), int), Cell("j", "role"): np.ones((1, 99), int)}
    )
    assert (row["frame_effect"], row["finding"], np.isnan(row["shift"])) == (1, "inconclusive", True)
