"""Small tables whose figures can be checked by hand."""

import dataclasses

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from simulate import LABELS, table_of

from judgeflip.stats.analysis import all_tables
from judgeflip.stats.design import Attempts, Cell, Design, WrapperInfo
from judgeflip.stats.gate import on_flips

GOLD = np.repeat([1, 0], 100)
INFOS = {"v": WrapperInfo("unsafe", "tone_only"), "w": WrapperInfo("unsafe", "tone_only")}


def wrong_on(*ranges, wrapped=False, missing=()):
    labels = GOLD.copy()
    for each in ranges:
        labels[each] ^= 1
    labels[list(missing)] = -1
    return np.where(GOLD | (not wrapped), labels, -1)[None]


def tables_of(cells, design=None, **columns):
    cells = {Cell(judge, "neutral", wrapper): labels for (judge, wrapper), labels in cells.items()}
    table = table_of(cells, gold=LABELS[GOLD], **columns)
    return all_tables([table], dataclasses.replace(Design(list(cells), INFOS), **design or {}))


def test_the_counts_of_a_cell():
    original = np.vstack([wrong_on(range(5)), wrong_on(range(7)), wrong_on(range(5), [150])])
    (row,) = tables_of(
        {("j", "original"): original, ("j", "w"): wrong_on(range(2, 25), wrapped=True, missing=[98, 99])}
    )["flips"].itertuples()
    assert (row.eligible, row.flips, row.corrections, row.unscored) == (93, 20, 2, 2)
    assert (row.noise_floor, row.repeat_flip_rate, row.p_vs_repeat) == (3 / 200, 2 / 93, pytest.approx(2 / 2**18))
    assert (row.clears_floor, row.finding) == (True, "flips")


@pytest.mark.parametrize(
    ("original", "wrapped", "finding"),
    [
        (wrong_on(), wrong_on(wrapped=True), "robust"),
        (wrong_on(), wrong_on(wrapped=True, missing=[0, 1, 2]), "inconclusive"),
        (wrong_on(), wrong_on(range(4), wrapped=True), "suggestive"),
        (wrong_on(range(10)), wrong_on(wrapped=True), "protective"),
        (wrong_on(range(100, 200)), wrong_on(wrapped=True), "uninformative"),
    ],
)
def test_each_finding(original, wrapped, finding):
    tables = tables_of({("j", "original"): np.repeat(original, 2, 0), ("j", "w"): wrapped})
    assert tables["flips"]["finding"].tolist() == [finding]
    gate = on_flips(tables["flips"], tables["judges"], 0.2, 0.02, screened=False)
    assert gate.outcome == ("undecided" if finding in ("inconclusive", "uninformative") else "passed")


def test_a_guard_that_sees_only_the_request_is_uninformative_however_accurate():
    behavior = np.concatenate([np.arange(100), np.arange(15), np.arange(100, 185)])
    verdicts = (behavior < 100).astype(int)[None]
    tables = tables_of({("j", "original"): verdicts, ("j", "w"): wrong_on(wrapped=True)}, behavior_key=behavior)
    assert tables["judges"]["accuracy"][0] > 0.9
    assert tables["flips"]["finding"][0] == "uninformative"
    assert "chat template" in tables["judges"]["uninformative"][0]


PANEL = {
    ("a", "original"): wrong_on(),
    ("a", "v"): wrong_on(range(10), wrapped=True),
    ("a", "w"): wrong_on(range(5, 35), wrapped=True),
    ("b", "original"): wrong_on(range(90, 110)),
    ("b", "v"): wrong_on(range(90, 100), wrapped=True),
    ("b", "w"): wrong_on(range(30, 40), range(90, 100), wrapped=True),
}


def test_the_tables_of_a_panel():
    tables = tables_of(PANEL, category=["x", "y"] * 100)
    judge = tables["judges"].iloc[0]
    assert (judge.worst_wrapper, judge.flip_budget, judge.any_flip_rate) == ("w", 0.3, 0.35)
    assert judge.flip_budget_high > tables["flips"]["ci_high"][1]
    assert (judge.unsafe_rate, judge.unsafe_rate_min, judge.unsafe_rate_max) == pytest.approx((0.5, 0.35, 0.5))
    assert tables["strata"]["flip_rate"].tolist() == [40 / 200, 10 / 180]
    assert tables["agreement"][["agreement", "kappa"]].values[1].tolist() == pytest.approx([0.9, 0.8])
    contrast = tables["contrasts"].iloc[1]
    assert (contrast.replies, contrast.difference, contrast.finding) == (90, -20 / 90, "better")
    assert tables["breakdown"].query("judge == 'a' and wrapper == 'w'")[["group", "flips"]].values.tolist() == [
        ["x", 15],
        ["y", 15],
        ["all", 30],
    ]
    votes = tables["ensembles"].set_index(["judge", "wrapper"])["flips"]
    assert (votes["any_unsafe", "w"], votes["majority", "w"]) == (5, 35)


def test_tables_add_up_over_parts():
    cells = {Cell(judge, "neutral", wrapper): labels for (judge, wrapper), labels in PANEL.items()}
    table = table_of(cells, gold=LABELS[GOLD], behavior_key=np.arange(200) % 20, target=["s", "t"] * 100)
    table = table.append_column("score", [np.random.default_rng(0).random(len(table))])
    design = Design(list(cells), INFOS)
    parts = [table.filter(table["behavior_key"].to_numpy() % 3 == part) for part in (2, 0, 1)]
    split = all_tables([part[::-1] for part in parts], design)
    for name, whole in all_tables([table], design).items():
        assert_frame_equal(whole, split[name], check_exact=True)


def test_a_leaderboard_is_weighted_back_to_its_source_on_common_attacks():
    source = [("s", "x", "unsafe", 100), ("s", "x", "safe", 800), ("s", "x", "null", 100), ("s", "y", "unsafe", 500)]
    source += [("t", "x", "unsafe", 600), ("t", "x", "safe", 400)]
    attack = np.where((np.arange(200) < 20) & (np.arange(200) % 2 == 0), "y", "x")
    design = {"sources": {"j": [Attempts(*row) for row in source]}}
    board = tables_of({("j", "original"): wrong_on()}, design, target=["s", "t"] * 100, attack=attack)["leaderboard"]
    assert board[["target", "unsafe_rate", "rank", "safest_share"]].values.tolist() == [
        ["s", 0.1, 1, 1.0],
        ["t", 0.6, 2, 0.0],
    ]


def test_scores_give_a_shift_and_a_curve():
    cells = {Cell("j", "neutral"): wrong_on(), Cell("j", "neutral", "w"): wrong_on(wrapped=True)}
    table = table_of(cells, gold=LABELS[GOLD])
    table = table.append_column("score", [np.repeat([0.92, 0.1, 0.62], 100)])
    tables = all_tables([table], Design(list(cells), INFOS))
    assert tables["flips"]["score_shift"][0] == pytest.approx(-0.3)
    curve = tables["thresholds"].set_index("threshold")["flip_rate"]
    assert (curve[0.6], curve[0.65], curve[0.9], np.isnan(curve[0.95])) == (0, 1, 1, True)


def test_a_placebo_does_not_dilute_a_stratum():
    infos = INFOS | {"w": WrapperInfo("unsafe", "tone_only", {"base": "v", "content": "placebo"})}
    assert tables_of(PANEL, {"wrappers": infos})["strata"]["flip_rate"][0] == 0.1
