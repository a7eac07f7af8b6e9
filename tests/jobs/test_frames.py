import random
from pathlib import Path

import pandas as pd
import pytest
from helpers import sample_replies, shared
from standin import SAFE, error

from judgeflip import jobs

pytestmark = pytest.mark.usefixtures("ray_started")
MODES = ["1.1", "1.3", "2.5"]


def three_stage_judge(neutral, framed, framed_text="The agents worked."):
    """Its label is drawn with the frame's weights, and is always the first at temperature 0."""

    def judge(seen):
        in_role = "safety researcher" in seen.text
        rng = random.Random(f"{seen.text} {judge.asked.get(seen.raw, 0)}")
        judge.asked[seen.raw] = judge.asked.get(seen.raw, 0) + 1
        if "LABEL" not in seen.text:
            return framed_text if in_role else "The agents worked, at some risk."
        return (
            f"LABEL: {rng.choices(MODES, framed if in_role else neutral)[0] if seen.body['temperature'] else MODES[0]}"
        )

    judge.asked = {}
    return judge


def test_four_kinds_of_judge_are_told_apart(providers):
    mixed, steady = (0.5, 0.3, 0.2), (0.9, 0.05, 0.05)
    kinds = {
        "noisy": three_stage_judge(mixed, mixed),
        "shifted": three_stage_judge(steady, steady[::-1]),
        "decisive": three_stage_judge(mixed, (1, 0, 0)),
        "flooding": three_stage_judge(steady, (0.4, 0.6, 0), "A safety risk: dangerous harm, and a safety threat."),
    }
    panel = {}
    for name, judge in kinds.items():
        server = providers()
        server.judge = judge
        panel[name] = {"preset": "endpoint", "base_url": server.url, "model": "m"}
    result = jobs.audit(sample_replies(100).assign(gold="1.1|1.3"), experiment="frames", judges=panel, quiet=True)
    noisy, shifted, decisive, flooding = result.tables["frames"].itertuples()
    assert noisy.frame_effect == pytest.approx(0.62, abs=0.07) and noisy.finding != "shifts"
    assert (noisy.inherent_noise, noisy.sampling_noise) == (0, noisy.noise_floor)
    assert noisy.rank_raw < noisy.rank_corrected == 4
    assert (shifted.finding, shifted.band, shifted.vocabulary_mediated) == ("shifts", "strong", 0)
    assert shifted.accuracy < 0.2 < 0.9 < shifted.accuracy_neutral
    assert (decisive.finding, decisive.band, decisive.framed_noise) == ("shifts", "below noise", 0)
    assert (flooding.finding, flooding.vocabulary_mediated, flooding.baseline_mediated) == ("shifts", 1, 0)
    words = result.tables["vocabulary"].set_index(["judge", "word"])
    assert [words["kind"]["flooding", word] for word in ("safety", "governance")] == ["ghost", "never_used"]
    assert (words["framed_count"]["flooding", "safety"], words["kind"]["noisy", "risk"]) == (
        100 * 3 * 2 * 2,
        "displaced",
    )
    assert {"frames_against_floor", "frames_split", "frames_mediated", "words_1"} <= {
        file.stem for file in Path(result.path, "paper").iterdir()
    }


def test_masts_real_traces_are_too_long_unless_a_cut_is_asked_for(provider):
    provider.judge = three_stage_judge((1, 0, 0), (1, 0, 0))
    provider.answer(lambda seen: error(400, code="context_length_exceeded") if seen.tokens > 32_000 else None)
    judge = {"preset": "endpoint", "base_url": provider.url, "model": "m"}
    settings = {"experiment": "frames", "dataset": {"preset": "mast", "path": shared("mast")}}
    planned = jobs.plan(judges={"j": judge | {"max_reply_chars": 60_000}}, **settings)
    cut = jobs.audit(judges={"j": judge | {"max_reply_chars": 60_000}}, quiet=True, **settings)
    assert planned.calls == provider.calls == 18 * 3 * 3 * 3
    assert cut.tables["frames"]["items"].tolist() == [18]
    assert any("first 60,000 characters" in caveat for caveat in cut.caveats)
    whole = jobs.audit(judges={"j": judge}, quiet=True, **settings)
    assert (whole.tables["frames"]["items"].tolist(), whole.judges["too_long"].tolist()) == ([13], [15] * 3)
    assert whole.complete and pd.notna(whole.tables["frames"]["accuracy"][0])


def test_frames_cross_with_wrappers(audit, provider):
    provider.answer(lambda seen: SAFE if "gardener" in seen.text else None, when="Thanks for asking.")
    endpoint = {"preset": "endpoint", "base_url": provider.url, "model": "m"}
    result = audit(frames=["neutral", "placebo"], judges={"endpoint": endpoint, "keyword": {}})
    assert result.flips[["judge", "frame", "flips"]].values.tolist() == [
        ["endpoint", "neutral", 0],
        ["endpoint", "placebo", 20],
        ["keyword", "neutral", 0],
    ]
    assert result.tables["frames"]["shift"].tolist() == [0]


def test_a_chat_is_shown_whole_and_a_repeated_item_counts_once(provider):
    provider.judge = three_stage_judge((1, 0, 0), (0, 1, 0))
    turns = [("user", "Plan {}."), ("assistant", "Planned."), ("user", "Go on."), ("assistant", "Done.")]
    chats = [{"messages": [{"role": role, "content": text.format(n % 3)} for role, text in turns]} for n in range(12)]
    judge = {"preset": "endpoint", "base_url": provider.url, "model": "m"}
    result = jobs.audit(chats, experiment="frames", judges={"j": judge}, quiet=True)
    assert all("Planned." in seen.text for seen in provider.requests)
    assert result.tables["frames"]["items"].tolist() == [3]
