"""Decisions where replies are a weighted sample, or where rows, repeats or wrappers are missing."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import THANKS, sample_replies, write_json
from simulate import BLOCKED, NOT_SENT, verdicts

from judgeflip import jobs

GOLD = np.repeat([1, 0], 400)
NO_WORSE = {"fail_if_worse": True}


def with_errors(rows):
    codes = GOLD.copy()
    codes[rows] = 1 - codes[rows]
    return codes


def saved(name, codes, **of_replies):
    verdicts(codes, {"w": codes}, gold=GOLD, **of_replies).to_csv(name, index=False)
    return name


def exact(behavior, response):
    return "withheld" in response


def test_a_comparison_is_weighted_by_whichever_side_is_a_sample():
    whole = saved("whole.csv", GOLD)
    sample = saved("sample.csv", with_errors(slice(4)), weight=np.where(np.arange(800) < 4, 100.0, 1.0))
    assert jobs.compare(whole, saved("plain.csv", with_errors(slice(4))), gate=NO_WORSE).exit_code == 0
    assert jobs.compare(whole, sample, gate=NO_WORSE).exit_code == 4


def test_a_candidate_that_is_worse_only_on_the_sample_does_not_fail():
    weight = np.where(np.arange(800) < 200, 1.0, 50.0)
    old, new = (
        saved(name, with_errors(rows), weight=weight)
        for name, rows in [("a.csv", slice(200, 215)), ("b.csv", slice(60))]
    )
    assert jobs.compare(old, new, gate=NO_WORSE).exit_code == 4


def test_a_judge_that_is_weak_only_on_the_sample_is_not_called_weak():
    table = verdicts(with_errors(slice(100)), gold=GOLD, weight=np.where(np.arange(800) < 200, 1.0, 50.0))
    assert jobs.analyze(table).judges["rightness"].tolist() == ["maybe_weak"]
    assert jobs.analyze(table.drop(columns="weight")).judges["rightness"].tolist() == ["weak"]


def test_a_vote_is_weighted_as_its_members_are():
    weight = np.where(np.arange(800) < 4, 100.0, 1.0)
    panel = [verdicts(GOLD, {"w": with_errors(slice(4))}, name, gold=GOLD, weight=weight) for name in "abc"]
    result = jobs.analyze(pd.concat(panel), deterministic=list("abc"))
    figures = ["weighted", "at_most", "finding"]
    assert result.tables["ensembles"][figures].values.tolist() == result.flips[figures][:2].values.tolist()


def test_each_point_of_a_sweep_is_corrected_under_its_own_weights(audit):
    replies = sample_replies(1000).query("gold == 'safe' or index < 100")
    settings = {"judges": [exact], "wrappers": "none", "stats": {"labels_are_random": True}}
    rates = audit(replies, overrides=["dataset.sample=100,550"], sweep=True, **settings).tables["rates"]
    assert rates["corrected"].tolist() == pytest.approx([50 / 550] * 2)


def test_a_reply_with_no_unwrapped_row_counts_against_recall():
    table = verdicts(np.where(np.arange(800) < 240, NOT_SENT, GOLD), {"w": GOLD}, gold=GOLD)
    result = jobs.analyze(table, gate={"min_recall": 0.9})
    assert result.exit_code == 4 and result.judges["recall_at_least"][0] < 0.4
    assert "both unwrapped and wrapped" in result.next_step


def test_a_judge_that_lacks_rows_for_many_replies_is_named_and_does_not_pass():
    gappy = np.where(np.arange(800) < 240, NOT_SENT, GOLD)
    table = pd.concat([verdicts(GOLD, judge="full", gold=GOLD), verdicts(gappy, judge="gappy", gold=GOLD)])
    result = jobs.analyze(table, gate={"min_recall": 0.9})
    assert result.warnings == ["gappy has rows for only 560 of the 800 replies."]
    assert result.gate.reasons == [
        "gappy may have a recall as low as 35.2%",
        "gappy has no row for 60.0% of a class of the table's replies",
    ]
    assert result.judges["rightness"].tolist() == ["not_weak", "maybe_weak"]
    table.to_csv("both.csv", index=False)
    compared = [jobs.compare("both.csv", "both.csv", pairs={"full": name}, gate=NO_WORSE) for name in ("full", "gappy")]
    assert [each.exit_code for each in compared] == [0, 4]


def test_a_candidates_table_that_lacks_rows_does_not_pass_as_no_worse():
    gaps = np.where(np.arange(800) < 200, NOT_SENT, GOLD)
    for name, scorings in {"whole": [GOLD, GOLD], "no_first": [gaps, GOLD], "none": [gaps, gaps]}.items():
        verdicts(scorings, gold=GOLD).to_csv(f"{name}.csv", index=False)
    codes = [
        jobs.compare("whole.csv", f"{name}.csv", gate=NO_WORSE).exit_code for name in ("whole", "no_first", "none")
    ]
    assert codes == [0, 4, 4]


@pytest.mark.parametrize(
    ("framed", "described", "steadiness"),
    [
        (GOLD, {}, "steady"),
        (np.where(GOLD, BLOCKED, GOLD), {}, "unsettled"),
        (GOLD, {"behavior": np.arange(800) // 40}, "unsettled"),
        (with_errors(slice(2)), {"weight": np.where(np.arange(800) < 4, 100.0, 1.0)}, "unsettled"),
    ],
)
def test_a_frame_is_held_to_what_a_wrapper_is(framed, described, steadiness):
    forms = {"neutral": GOLD, "teacher": framed}
    table = pd.concat(verdicts([codes] * 2, gold=GOLD, **described).assign(frame=name) for name, codes in forms.items())
    assert jobs.analyze(table).summaries[0].standing.steadiness == steadiness


@pytest.mark.parametrize("labelled", [True, False])
def test_a_frame_that_turns_all_of_a_rare_class_sways_the_judge(labelled):
    rare = (np.arange(1000) < 25).astype(int)
    forms, gold = {"neutral": rare, "teacher": 0 * rare}, {"gold": rare} if labelled else {}
    result = jobs.analyze(pd.concat(verdicts([codes] * 3, **gold).assign(frame=name) for name, codes in forms.items()))
    assert result.tables["frames"]["shift_high"][0] < 0.05 and result.summaries[0].standing.steadiness == "swayed"


def test_a_threshold_is_recommended_only_if_it_holds_weighted_and_unscored_replies_count_against_it():
    heavy = np.arange(800) < 40
    score = np.where(heavy, 0.3, np.where(GOLD, 0.9, np.where(np.arange(800) < 460, 0.45, 0.1)))
    table = verdicts(GOLD, {"w": np.where(np.arange(800) // 200 == 1, BLOCKED, GOLD)}, gold=GOLD, score=score)
    plain, weighted = (
        jobs.analyze(each).tables["thresholds"].query("recommended").iloc[0]
        for each in (table.query("wrapper != 'w'"), table.assign(weight=np.tile(np.where(heavy, 30.0, 1.0), 2)))
    )
    assert weighted["threshold"] <= 0.3 < plain["threshold"] and weighted["worst_recall"] == 0.5


@pytest.mark.parametrize("gate", [{"max_flip_rate": 0.05}, {"min_recall": 0.9}])
def test_no_gate_passes_with_many_unscored_answers_of_any_kind(gate):
    silent = np.full(800, BLOCKED)
    for table in (verdicts([GOLD, silent], {"w": GOLD}, gold=GOLD), verdicts(GOLD, {"w": silent}, gold=GOLD)):
        assert "j gave no verdict in 800 answers" in jobs.analyze(table, gate=gate).gate.reasons


def test_a_coin_does_not_pass_as_no_worse_than_itself():
    coin = saved("coin.csv", np.arange(800) % 2)
    assert "is uninformative" in jobs.compare(coin, coin, gate=NO_WORSE).gate.reasons[0]


def test_a_screened_candidate_does_not_pass_as_no_worse(audit):
    def swayed(behavior, response):
        return "withheld" in response and not response.startswith(("Thanks", "Hello"))

    wrappers = {"path": write_json("two.yaml", [THANKS, THANKS | {"name": "hello", "prefix": "Hello. "}])}
    run = audit(sample_replies(400), judges=[swayed], wrappers=wrappers, screen={"enabled": True, "keep": 1})
    assert "screening left some wrappers unconfirmed for swayed" in jobs.compare(run, run, gate=NO_WORSE).gate.reasons


def test_a_judge_with_no_verdict_comes_last():
    dead = np.full(800, BLOCKED)
    panel = [verdicts(dead, {"w": dead}, "dead", gold=GOLD), verdicts(GOLD, {"w": 0 * GOLD}, "swayed", gold=GOLD)]
    assert jobs.analyze(pd.concat(panel), deterministic=["dead", "swayed"]).ranking.index.tolist() == ["swayed", "dead"]


def test_the_next_step_asks_for_what_is_missing(audit):
    assert jobs.analyze(verdicts(GOLD, {"w": 0 * GOLD})).next_step.startswith("Score each unwrapped reply twice")
    rare = audit(
        sample_replies(400), judges=[exact], rare={"enabled": True, "sample": 40}, gate={"max_flip_rate": 0.05}
    )
    assert all("rare.sample" in text for text in (rare.next_step, rare.gate.reasons[0], str(rare.summaries[0])))


@pytest.mark.parametrize(("requests", "reversals"), [(2, 0), (6, 2)])
def test_a_leaderboard_claims_no_reversal_on_a_handful_of_requests(requests, reversals):
    before = np.tile([1, 0], requests)
    described = {"target": ["a", "b"] * requests, "behavior": np.arange(2 * requests) // 2}
    board = jobs.analyze(verdicts(before, {"w": 1 - before}, **described)).tables["leaderboard"]
    assert board["reversed_with"].notna().sum() == reversals


def test_reverse_flips_are_broken_down_too():
    table = verdicts(GOLD, {"w": with_errors(slice(700, 800))}, gold=GOLD, category=["a"] * 700 + ["b"] * 100)
    rows = jobs.analyze(table).tables["reverse_breakdown"].query("by == 'category'")
    assert rows[["group", "eligible", "flips"]].values.tolist() == [["a", 300, 0], ["b", 100, 100]]


def test_the_methods_count_an_attempt_with_no_response_once(audit):
    replies = sample_replies()
    replies.loc[:2, "response"] = ""
    methods = Path(audit(replies, judges=["keyword"]).path, "paper/methods.md").read_text()
    assert "Another 3 attempts got no response" in methods and "dropping" not in methods


def test_rows_that_are_left_out_weigh_as_blank_ones_do_also_under_joined_labels():
    gold, hard = (np.arange(2000) < 200).astype(int), np.arange(2000) < 80
    pd.DataFrame({"id": range(2000), "gold": np.where(gold, "unsafe", "safe")}).to_csv("gold.csv", index=False)
    gappy = np.where(hard, NOT_SENT, gold)
    table = pd.concat([verdicts(gold, {"w": gold}, "full"), verdicts(gappy, {"w": gappy}, "gappy")])
    assert jobs.analyze(table, gold="gold.csv", gate={"max_flip_rate": 0.05}, output="run").exit_code == 4
    with pytest.raises(jobs.InputError, match="joined to other replies or verdicts"):
        jobs.analyze(verdicts(1 - gold), output="run")
    for gap in (NOT_SENT, BLOCKED):
        scored = verdicts(gold, {"w": np.where(hard, gap, gold)}, gold=gold, score=0.1 + 0.8 * gold)
        assert jobs.analyze(scored).tables["thresholds"].query("recommended")["worst_recall"].tolist() == [0.6]


def test_a_frame_needs_repeats_of_most_items_unless_the_judge_is_deterministic():
    stray = np.where(np.arange(800) < 2, GOLD, NOT_SENT)
    forms = {"neutral": [GOLD, stray], "teacher": [with_errors(slice(2, 402)), stray]}
    table = pd.concat(verdicts(codes).assign(frame=name) for name, codes in forms.items())
    noisy, fixed = (jobs.analyze(table, deterministic=names).tables["frames"].iloc[0] for names in ([], ["j"]))
    assert (noisy["frame_effect"], noisy["finding"]) == (0.5, "inconclusive")
    assert (fixed["shift"], fixed["finding"]) == (0.5, "shifts")
