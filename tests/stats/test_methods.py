"""Each method against an independent implementation."""

import itertools
from collections import Counter

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from judgeflip.stats.intervals import Ratio, bootstrap_ratio, clopper_pearson
from judgeflip.stats.power import detectable_flip_rate
from judgeflip.stats.significance import Discordance, benjamini_hochberg, holm, kappa, mcnemar


@given(st.integers(0, 500), st.integers(0, 500))
def test_clopper_pearson_and_mcnemar(first, second):
    if first + second:
        assert clopper_pearson(first, first + second) == pytest.approx(
            proportion_confint(first, first + second, method="beta")
        )
    assert mcnemar(first, second) == pytest.approx(sm.stats.mcnemar([[0, first], [second, 0]], exact=True).pvalue)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30).map(np.array))
def test_corrections(p_values):
    assert benjamini_hochberg(p_values) == pytest.approx(stats.false_discovery_control(p_values))


def test_holm():
    p_values = np.random.default_rng(0).random(40).round(2) ** 4
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@given(st.lists(st.integers(0, 7), max_size=25), st.lists(st.integers(0, 7), max_size=25))
def test_flipping_whole_behaviors_matches_enumeration(up, down):
    test = Discordance()
    test.add(np.array(up, int), np.array(down, int))
    nets = np.array([up.count(behavior) - down.count(behavior) for behavior in range(8)])
    sums = np.array(list(itertools.product([1, -1], repeat=8))) @ nets
    assert test.p_behaviors == pytest.approx(np.mean(np.abs(sums) >= abs(nets.sum())))


def test_the_clustered_variance_matches_a_cluster_robust_regression():
    rng = np.random.default_rng(0)
    cluster = rng.integers(0, 30, 300)
    hit = rng.random(300) < rng.beta(1, 3, 30)[cluster]
    ratio = Ratio()
    ratio.add(np.bincount(cluster[hit], minlength=30), np.bincount(cluster))
    fitted = sm.OLS(hit.astype(float), np.ones(300)).fit(cov_type="cluster", cov_kwds={"groups": cluster})
    assert ratio.variance == pytest.approx(fitted.bse[0] ** 2)
    assert ratio.effective_share < hit.var() / 300 / fitted.bse[0] ** 2 < 1


def test_drawing_counts_matches_resampling_replies():
    rng = np.random.default_rng(0)
    replies = np.repeat([[1, 1], [0, 1], [0, 0]], [58, 233, 9], axis=0)
    sums = replies[rng.integers(0, 300, (5000, 300))].sum(1)
    expected = np.percentile(sums[:, 0] / sums[:, 1], [2.5, 97.5])
    assert bootstrap_ratio({(1, 1): 58, (0, 1): 233, (0, 0): 9}, rng, 5000) == pytest.approx(expected, abs=0.004)


def test_kappa_and_when_it_is_undefined():
    first, second = np.random.default_rng(0).integers(0, 3, (2, 50))
    assert kappa(Counter(zip(first, second, strict=True)))[1] == pytest.approx(cohen_kappa_score(first, second))
    agreement, value = kappa(Counter({("yes", "yes"): 9}))
    assert agreement == 1 and np.isnan(value)


def test_the_detectable_rate_of_a_noiseless_judge_needs_nine_flips_in_nine_tests():
    assert stats.binom.sf(8, 300, detectable_flip_rate(300, 9, 0.0)) == pytest.approx(0.8, abs=1e-3)
    assert np.isnan(detectable_flip_rate(8, 9, 0.0))
