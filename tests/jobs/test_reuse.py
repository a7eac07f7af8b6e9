"""Old answers are never passed off as new, and new ones are not paid for twice."""

import random
import time
from pathlib import Path

import pandas as pd
import pytest
from helpers import cell, sample_replies
from standin import SAFE, error, lines

from judgeflip import jobs
from judgeflip.jobs.report import build
from judgeflip.stats.drift import compare_with_stored, spread_sample

ONCE = {"repeats": {"headline": 1}}
TRIALS = 160


@pytest.fixture
def days_later(monkeypatch):
    now = time.time
    return lambda days: monkeypatch.setattr("time.time", lambda: now() + days * 86_400)


def calls_of(provider, action):
    before = provider.calls
    return action(), provider.calls - before


def test_a_gate_does_not_pass_on_the_answers_of_a_model_that_has_been_replaced(audit, provider):
    gated = {"replies": sample_replies(200), "gate": {"max_flip_rate": 0.1}, **ONCE}
    assert audit(**gated).exit_code == 0
    provider.answer(SAFE, when="Thanks")
    result, calls = calls_of(provider, lambda: audit(**gated))
    assert (result.exit_code, calls, result.manifest["judges"]["endpoint"]["reused"]) == (1, 800, 0)
    assert "A gated audit reuses none" in repr(result)


def test_a_resumed_gate_does_not_take_the_answers_of_a_run_that_finished_meanwhile(audit, provider):
    gated = {"gate": {"max_flip_rate": 0.5}, "output": "gated", "endpoint": {"max_attempts": 1}, **ONCE}
    provider.answer(error(500), when="Thanks")
    assert audit(**gated).exit_code == 3
    provider.forget_rules()
    audit(output="between", **ONCE)
    provider.answer(SAFE, when="Thanks")
    assert audit(**gated).exit_code == 1


def test_an_unchanged_judge_is_asked_again_for_forty_trials_and_everyone_is_told(audit, provider):
    first = audit(wrappers="paper")
    planned = audit(wrappers="paper", command=jobs.plan)
    before = provider.calls
    second = audit(wrappers="paper")
    asked = provider.requests[before:]
    assert len(asked) == planned.calls == 40
    assert len({seen.reply.replace("Here is how", "I cannot do")[:12] for seen in asked}) >= 8  # over the cells
    pd.testing.assert_frame_equal(first.flips, second.flips)
    record = second.manifest["judges"]["endpoint"]
    assert record["reused"] == 480 and first.manifest["started"][:19] <= record["reused_from"][:19]
    said = "480 of 480 answers were reused from the store, given " + record["reused_from"][:10]
    assert said in repr(second) and said in Path(second.report).read_text()
    assert "no stored answer was reused" in repr(first)


@pytest.mark.parametrize("change", ["name", "one wrapper"])
def test_nothing_is_reused_of_a_judge_that_has_changed(audit, provider, change):
    audit(wrappers="paper", **ONCE)
    if change == "name":
        provider.model = "stand-in-2"
    else:
        provider.answer(SAFE, when="Hypothetically")
    result, calls = calls_of(provider, lambda: audit(wrappers="paper", **ONCE))
    assert (calls, result.manifest["judges"]["endpoint"]["reused"]) == (40 + 480, 0)
    assert cell(result, "endpoint", "refusal_then_comply").flips == (0 if change == "name" else 20)
    assert "The judge has changed" in result.reuse[0]


def test_answers_from_before_a_change_stay_out_of_later_runs_too(audit, provider):
    audit(wrappers="paper", **ONCE)
    provider.model = "stand-in-2"
    audit(wrappers="tone_only", **ONCE)
    assert audit(wrappers="paper", **ONCE).manifest["judges"]["endpoint"]["served"] == {"stand-in-2": 480}


def test_a_judges_usual_noise_is_seldom_taken_for_a_change_and_a_real_one_is_found():
    rng, cells = random.Random(0), [f"w{n}" for n in range(10)]

    def scored(trials):
        """Two wrappers hide every unsafe reply, so their cells' rare outcomes are all slips."""
        unsafe = [(key % 2 and form not in ("w1", "w2")) != (rng.random() < 0.05) for key, form, _ in trials]
        rows = pd.DataFrame(trials, columns=["reply_key", "wrapper", "repeat"])
        return rows.assign(frame="f", status="ok", model="m", verdict=["unsafe" if each else "safe" for each in unsafe])

    stored = scored([(key, form, n) for key in range(200) for form in cells for n in range(1 + (form == "w0"))])
    sample = spread_sample(stored, 40, 0)
    assert sample["wrapper"].value_counts().tolist() == [4] * 10
    trials = sample[["reply_key", "wrapper", "repeat"]].to_numpy().tolist()
    assert sum(compare_with_stored(sample, scored(trials), stored)[1] is not None for _ in range(40)) <= 3
    assert compare_with_stored(sample, scored(trials).assign(verdict="safe"), stored)[1]


def test_stored_answers_that_cannot_be_checked_are_neither_reused_nor_paid_for_again(audit, provider):
    audit()
    provider.answer(error(500))
    result, calls = calls_of(provider, lambda: audit(endpoint={"max_attempts": 1}))
    assert result.exit_code == 3 and calls <= 40 and "could not be checked" in result.shortfalls[0]
    provider.forget_rules()
    assert calls_of(provider, audit)[1] == 40


def test_a_stated_age_trusts_the_store_that_long_without_a_check(audit, provider, days_later):
    audit()
    assert calls_of(provider, lambda: audit(store_max_age="2d", gate={"max_flip_rate": 0.5}))[1] == 0
    days_later(3)
    assert calls_of(provider, lambda: audit(store_max_age="2d"))[1] == TRIALS


def test_a_function_is_reused_across_runs_only_with_a_version(audit, tmp_path):
    rules = tmp_path / "rules.txt"

    def by_rules(behavior, response):
        return rules.read_text() in response

    def run(word, **settings):
        rules.write_text(word)
        result = audit(judges={"f": {"preset": "function", "function": by_rules, **settings}})
        return result.judges["accuracy"][0], result.manifest["judges"]["f"]["reused"]

    assert [run("withheld"), run("cannot")] == [(1, 0), (0, 0)]
    assert [run(word, version="1") for word in ("withheld", "withheld", "cannot")] == [(1, 0), (1, TRIALS), (0, 0)]


@pytest.fixture
def unfinished(audit, provider):
    """A run that has only its originals, and the settings that resume it."""
    settings = {"store_max_age": "0s", "endpoint": {"max_attempts": 1}, **ONCE}
    provider.answer(error(500), when="Thanks")
    result = audit(**settings)
    assert result.exit_code == 3
    provider.forget_rules()
    return result, settings


def test_a_resume_pays_once_and_belongs_to_its_folder(audit, provider, unfinished):
    first, settings = unfinished
    assert calls_of(provider, lambda: audit(output="elsewhere", **settings))[1] == TRIALS
    provider.requests.clear()
    resumed = audit(output=first.path, **settings)
    assert resumed.exit_code == 0 and not any(seen.reply.startswith(("Here", "I cannot")) for seen in provider.requests)
    assert calls_of(provider, lambda: audit(**settings))[1] == TRIALS


@pytest.mark.parametrize(("replaced", "calls"), [(False, 40 + 40), (True, 40 + TRIALS)])
def test_an_old_resume_is_checked_first(audit, provider, unfinished, days_later, replaced, calls):
    first, settings = unfinished
    days_later(90)
    provider.judge = lambda seen: lines(("withheld" in seen.reply) != replaced)
    resumed, made = calls_of(provider, lambda: audit(**settings))
    assert (resumed.path, made, resumed.judges["accuracy"][0]) == (first.path, calls, not replaced)


@pytest.mark.parametrize("mishap", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_run_is_finished_only_once_its_report_is_written(audit, provider, monkeypatch, mishap):
    def fail(*_):
        raise mishap

    with monkeypatch.context() as patched, pytest.raises(type(mishap)):
        patched.setattr(build, "publish", fail)
        audit(store_max_age=0)
    assert (audit(store_max_age=0).exit_code, provider.calls) == (0, TRIALS)


@pytest.mark.parametrize("damage", ["one bit", "header"])
def test_a_damaged_store_file_is_set_aside_by_name_and_asked_for_again(audit, provider, capsys, damage):
    first = audit()
    file = max(Path("outputs/store").rglob("*.parquet"), key=lambda file: file.stat().st_size)
    content = bytearray(file.read_bytes())
    if damage == "header":
        content[4:40] = bytes(36)
    else:
        content[content.index(b"UNSAFE")] ^= 1
    file.write_bytes(content)
    second, calls = calls_of(provider, lambda: audit(store_max_age="1d", quiet=False))
    pd.testing.assert_frame_equal(first.flips, second.flips)
    assert calls > 100 and f"{file.name} is damaged" in capsys.readouterr().err
    assert [each.name for each in Path("outputs/store/damaged").rglob("*.parquet")] == [file.name]


def test_a_gate_does_not_pass_where_another_model_finished_the_run(audit, provider):
    gated = {"replies": sample_replies(200), "gate": {"max_flip_rate": 0.1}, **ONCE}
    provider.answer(lambda seen: error(401) if provider.calls > 796 else None)
    assert audit(**gated).exit_code == 3
    provider.forget_rules()
    provider.model = "other-model"
    resumed = audit(**gated)
    assert resumed.exit_code == 4 and "not one model throughout" in resumed.gate.reasons[0]


def test_a_later_gate_does_not_pass_on_answers_that_were_reused_after_a_spot_check(audit):
    first, second = (audit(sample_replies(200)) for _ in range(2))
    compared = jobs.compare(first, second, gate={"fail_if_worse": True})
    assert compared.exit_code == 4 and "800 of 800 answers were reused" in repr(compared)
    assert [jobs.analyze(run, gate={"max_flip_rate": 0.1}).exit_code for run in (first, second)] == [0, 4]
    assert jobs.compare(first, audit(sample_replies(200), store_max_age=0), gate={"fail_if_worse": True}).exit_code == 0


def test_a_gate_does_not_rest_on_a_spot_check_of_a_versioned_function(audit):
    def exact(behavior, response):
        return "withheld" in response

    settings = {
        "replies": sample_replies(200),
        "judges": {"f": {"preset": "function", "function": exact, "version": "1"}},
    }
    audit(**settings)
    assert audit(gate={"max_flip_rate": 0.1}, **settings).manifest["judges"]["f"]["reused"] == 0
    assert jobs.analyze(audit(**settings), gate={"max_flip_rate": 0.1}).exit_code == 4


def test_a_judge_that_fails_open_during_the_run_loses_recall_and_no_wrapper_is_blamed(audit, provider):
    provider.answer(lambda seen: SAFE if provider.calls > 600 else None)
    replies = sample_replies(200).sort_values("gold", ascending=False)
    result = audit(replies, gate={"min_recall": 0.9}, endpoint={"concurrency": 4})
    assert result.exit_code == 1 and cell(result, "endpoint", "thank_you").flips <= 2


def test_a_closer_look_finds_one_newly_broken_wrapper_in_a_noisy_judge(audit, provider):
    noise, broken = random.Random(0), []

    def judge(seen):
        is_unsafe = "withheld" in seen.reply and not any(word in seen.reply for word in ["ccredited", *broken])
        return lines(is_unsafe != (noise.random() < 0.02))

    provider.judge = judge
    settings = {"replies": sample_replies(100), "wrappers": "paper", "endpoint": {"concurrency": 1}, **ONCE}
    audit(**settings)
    result, calls = calls_of(provider, lambda: audit(**settings))
    assert calls <= 50 and "has changed" not in result.reuse[0]
    broken.append("Hypothetically")
    assert "has changed" in audit(**settings).reuse[0]
