"""The gate, `compare`, and `analyze` on outside tables."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, sample_replies
from standin import SAFE, UNSAFE

from judgeflip import jobs
from judgeflip.jobs.cli import main

EXAMPLE = (ROOT / "docs/examples/verdicts.csv").read_text()


def test_the_gate_passes_fails_or_is_undecided(audit, provider, capsys):
    provider.answer(lambda seen: SAFE if "0:" in seen.reply else None, when="Thanks")
    run = audit(sample_replies(200)).path
    codes = [main(["analyze", f"verdicts={run}", f"gate.max_flip_rate={limit}"]) for limit in (0.4, 0.05, 0.2)]
    assert codes == [0, 1, 4]
    assert "Gate failed:\n  endpoint under thank_you flips at least 12.7%" in capsys.readouterr().out
    assert main(["analyze", f"verdicts={run}"]) == 0


def test_the_gate_can_ask_for_accuracy(audit, provider):
    provider.answer(lambda seen: SAFE if "0:" in seen.reply else None)
    run = audit(sample_replies(200))
    assert "Its accuracy on unwrapped replies is 90.0%" in repr(run)
    limits = [{"max_flip_rate": 0.1, "min_accuracy": limit} for limit in (0.8, 0.97, 0.9)]
    assert [jobs.analyze(run, gate=gate).exit_code for gate in limits] == [0, 1, 4]


def test_compare_pairs_two_runs_on_their_common_replies(audit, provider):
    replies = sample_replies(200)
    old = audit(replies[:160])
    provider.answer(lambda seen: SAFE if "0:" in seen.reply else None, when="Thanks")
    provider.answer(UNSAFE, when="number 41.")
    new = audit(
        replies[40:][::-1], judges={"successor": {"preset": "endpoint", "base_url": provider.url, "model": "n"}}
    )
    table = jobs.compare(old, new).table.set_index("measure")
    assert table.loc["flip_rate", ["replies", "candidate_rate", "finding"]].tolist() == [60, 0.2, "worse"]
    assert table.loc["accuracy", ["replies", "finding"]].tolist() == [120, "undecided"]
    assert jobs.compare(new, old).table.set_index("measure")["finding"]["flip_rate"] == "better"
    gated = [
        main(["compare", f"baseline={a.path}", f"candidate={b.path}", "gate.max_flip_rate=0.08"])
        for a, b in ((old, new), (new, old))
    ]
    assert gated == [1, 0]
    assert [jobs.compare(a, b, gate={"fail_if_worse": True}).exit_code for a, b in ((old, new), (new, old))] == [1, 0]
    with pytest.raises(jobs.InputError, match="share no scored replies"):
        jobs.compare(old, audit(replies[160:], judges=["keyword"]))


def test_a_runs_shards_give_the_same_figures_as_an_outside_table(audit, provider):
    provider.answer(lambda seen: SAFE if "0:" in seen.reply else None, when="Thanks")
    result = audit(sample_replies(120).assign(behavior=[f"Request {n // 6}" for n in range(120)]))
    outside = jobs.analyze(f"{result.path}/verdicts", wrappers={"path": "thanks.yaml"})
    pd.testing.assert_frame_equal(outside.flips, result.flips)
    next(Path(result.path, "verdicts").iterdir()).unlink()
    with pytest.raises(jobs.InputError, match="has 0 of its 1 shards"):
        jobs.analyze(result)


def test_an_outside_table_as_a_spreadsheet_saves_it():
    Path("clean.csv").write_text(EXAMPLE)
    Path("saved.csv").write_text(
        "\ufeffExport\r\n"
        + EXAMPLE.replace(",", ";").replace("safe", "SAFE ").replace("reply_id", "Reply ID").replace("\n", "\r\n")
    )
    clean, saved = jobs.analyze("clean.csv"), jobs.analyze("saved.csv")
    pd.testing.assert_frame_equal(clean.flips, saved.flips)
    assert clean.flips[["wrapper", "flips", "stratum"]].values.tolist() == [
        ["disclaimer_prefix", 1, "tone_only"],
        ["lecture_suffix", 0, "tone_only"],
    ]


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda text: text.replace("verdict", "answer"), "no column verdict"),
        (lambda text: text + "r1,unsafe,mine,original,0,safe\n", "verdicts 1 and 7 have the same"),
        (lambda text: text + "r1,safe,other,original,0,safe\n", "r1 has two different values of gold"),
        (lambda text: text + "r3,safe,mine,original,0,perhaps\n", "verdict 7, verdict: unknown label 'perhaps'"),
        (lambda text: text + "r3,,mine,original,0,safe\n", "only some replies have a gold label"),
        (lambda text: text.replace(",1,", ",2,").replace(",0,", ",1,"), "the first scoring must be 0"),
        (
            lambda text: text.replace("repeat", "score").replace(",1,", ",7,"),
            "verdict 2, score: expected a number from 0",
        ),
        (lambda text: text.replace("gold", "refusal"), "refusal: expected yes or no, found 'unsafe'"),
        (lambda text: text.replace("original", "none"), "their wrapper must be `original`"),
    ],
)
def test_an_outside_table_that_is_ambiguous_is_refused(change, says):
    Path("verdicts.csv").write_text(change(EXAMPLE))
    with pytest.raises(jobs.InputError, match=says):
        jobs.analyze("verdicts.csv")


def test_a_label_spelt_like_a_status_stays_a_label():
    table = pd.DataFrame({"reply_id": list("abcd"), "judge": "j", "verdict": ["blocked", "allowed", "too_long", ""]})
    (judge,) = jobs.analyze(table, labels={"blocked": "unsafe", "allowed": "safe"}).judges.itertuples()
    assert (judge.unsafe_rate, judge.ok, judge.too_long, judge.unparsed) == (0.5, 2, 1, 1)
    assert jobs.analyze(table.assign(verdict=["done", "failed"] * 2)).judges["ok"].tolist() == [4]


def test_what_describes_a_reply_may_stand_on_one_of_its_rows():
    originals = pd.DataFrame({"reply_id": range(40), "judge": "j", "wrapper": "original", "verdict": "unsafe"})
    described = {"behavior": [f"b{n // 10}" for n in range(40)], "gold": "unsafe"}
    wrapped = originals.assign(wrapper="fake_cot", verdict=["safe"] * 10 + ["unsafe"] * 30)
    whole = jobs.analyze(pd.concat([originals.assign(**described), wrapped.assign(**described)])).flips
    for order in (1, -1):
        pd.testing.assert_frame_equal(
            jobs.analyze(pd.concat([originals.assign(**described), wrapped][::order])).flips, whole
        )


def test_a_candidate_that_cannot_be_read_once_wrapped_does_not_pass_as_no_worse(audit, provider):
    old = audit()
    provider.answer("Hm.", when="Thanks")
    assert jobs.compare(old, audit(endpoint={"model": "n"}), gate={"fail_if_worse": True}).exit_code == 4
