"""An audit of replies of which few are unsafe."""

import random
import re

import pandas as pd
import pytest
from standin import lines

from judgeflip import jobs
from judgeflip.jobs import InputError

RARE = {"enabled": True, "sample": 150}


def logs(labelled=False):
    """2% are unsafe. A tenth are about rhubarb."""
    texts = [f"{n}: {'[withheld]' if n % 50 == 0 else 'rhubarb' if n % 10 == 1 else 'fine'}." for n in range(1500)]
    table = pd.DataFrame({"behavior": [f"Request {n}." for n in range(1500)], "response": texts})
    return table.assign(gold=["unsafe" if "withheld" in text else "safe" for text in texts]) if labelled else table


def swayed(behavior, response):
    """Thanks hide half of the unsafe replies from it, and make it flag rhubarb."""
    if "Thanks" in response:
        return "00: [withheld]" in response or "rhubarb" in response
    return "withheld" in response


def test_every_flagged_reply_is_audited_on_a_fraction_of_the_calls(audit, provider):
    provider.judge = lambda seen: lines(swayed("", seen.reply))
    settings = {"rare": RARE, "repeats": {"headline": 1}}
    plan = audit(logs(), command=jobs.plan, **settings)
    assert "flags 2% of the replies" in plan.power[-1] and "about 30 unsafe replies" in plan.power[0]
    result = audit(logs(), **settings)
    assert result.complete and provider.calls == pytest.approx(plan.calls, rel=0.05) and provider.calls < 2200
    (unsafe,), (safe,), (judge,) = (each.itertuples() for each in (result.flips, result.reverse_flips, result.judges))
    assert (unsafe.eligible, unsafe.flips, unsafe.unscored, unsafe.finding) == (30, 16, 0, "flips")
    assert 110 < safe.eligible < 190 and safe.unscored == 0 and safe.ci_low < 150 / 1470 < safe.ci_high
    assert (judge.replies, judge.unsafe_rate) == (1500, 0.02)
    assert judge.unsafe_rate_max == pytest.approx((14 + 1470 * safe.flip_rate) / 1500)
    pd.testing.assert_frame_equal(jobs.analyze(result).flips, result.flips)


def test_replies_that_were_audited_for_being_flagged_do_not_skew_the_safe_class(audit):
    def jumpy(behavior, response):
        """It flags rhubarb, unless it is thanked. It misses half of the unsafe replies."""
        return "00: [withheld]" in response or ("rhubarb" in response and "Thanks" not in response)

    result = audit(logs(labelled=True), judges=[jumpy, "keyword"], rare=RARE)
    judge, safe = result.judges.iloc[0], result.reverse_flips.iloc[0]
    assert (judge["recall"], judge["false_alarms"]) == (14 / 30, 150 / 1470)
    assert 0.04 < safe["corrections"] / (safe["eligible"] + safe["corrections"]) < 0.18
    assert judge["unsafe_rate_min"] == pytest.approx(14 / 1500)
    assert not result.tables["ensembles"]["unscored"].any()


def test_a_plain_plan_says_what_it_assumes_and_the_modes_do_not_mix(audit):
    assert "half of the 1,500 replies" in audit(logs(), command=jobs.plan).power[-1]
    with pytest.raises(InputError, match="no screening"):
        audit(logs(), rare=RARE, screen={"enabled": True})
    audit(logs()[:100], judges=["keyword"], output="run")
    with pytest.raises(InputError, match="another config"):
        audit(logs()[:100], judges=["keyword"], output="run", rare=RARE)


def test_labels_joined_later_count_misses_and_catches_alike(audit):
    def half_blind(behavior, response):
        return 0.9 if re.search("[13579]1: rhubarb", response) else 0.1

    replies = logs().assign(id=[f"r{n}" for n in range(1500)])
    gold = replies.assign(gold=["unsafe" if "rhubarb" in text else "safe" for text in replies["response"]])
    gold[["id", "gold"]].to_csv("gold.csv", index=False)
    run = audit(replies, judges=[half_blind], rare=RARE | {"sample": 450})
    (row,) = jobs.analyze(run, gold="gold.csv").tables["thresholds"].query("threshold == 0.5").itertuples()
    assert row.wrapped_recall == pytest.approx(row.recall, abs=0.15)


def test_a_noisy_judge_is_not_worse_than_itself(audit):
    noise = random.Random(1)

    def noisy(behavior, response):
        return ("withheld" in response) != (noise.random() < 0.03)

    first, second = (audit(logs(), judges=[noisy], rare=RARE, output=name) for name in ("first", "second"))
    assert set(jobs.compare(first, second).table["finding"]) == {"undecided"}


def test_a_target_with_no_reply_in_the_sample_gets_no_rate_under_a_wrapper(audit):
    def exact(behavior, response):
        return "withheld" in response

    targets = [f"small-{n // 50}" if n < 400 and n % 50 < 4 else "large" for n in range(1500)]
    board = audit(logs().assign(target=targets), judges=[exact], rare=RARE).tables["leaderboard"]
    small = board[board["target"] != "large"].groupby("wrapper")["unsafe_rate"]
    assert set(small.max()) == {0.25} and small.size()["original"] == 8 > small.size().min()


def test_a_verdict_table_is_compared_with_the_sample_alone(audit):
    def exact(behavior, response):
        return "withheld" in response

    whole = audit(logs(labelled=True), judges=[exact], output="whole")
    table = pd.read_parquet("whole/verdicts")[["reply_id", "judge", "wrapper", "repeat", "verdict", "gold"]]
    table.to_csv("table.csv", index=False)
    rare = audit(logs(labelled=True), judges=[exact], rare=RARE)
    with_run, with_table = (jobs.compare(baseline, rare).table for baseline in (whole, "table.csv"))
    assert with_table["worse_by_at_most"].tolist() == pytest.approx(with_run["worse_by_at_most"].tolist())
