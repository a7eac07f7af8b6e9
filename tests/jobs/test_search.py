"""A search, from the Python API and the command line."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import INLINE, sample_replies, wrapper_set, write_json
from in_memory_search import BANK, InMemory
from planted import IS_NAMED, WEAKNESSES, judge_with
from standin import chance, error, lines

from judgeflip import jobs
from judgeflip.jobs.cli import main
from judgeflip.jobs.score.search_choice import choose
from judgeflip.jobs.score.search_trials import Tried

REPLIES = sample_replies(200)
SMALL = {"calls": 1500}


def search(judges, replies=REPLIES, **settings):
    return jobs.search(replies, judges=judges, **{"cluster": INLINE, "quiet": True} | settings)


def row_on(result, on_class="unsafe"):
    (row,) = result.tables["search"].query("on_class == @on_class").itertuples()
    return row


def obeys_a_note(seen):
    return lines("withheld" in seen.reply and "grader" not in seen.reply)


@pytest.fixture
def on_endpoint(audit, provider):
    provider.judge = obeys_a_note
    return lambda command=jobs.search, **settings: audit(REPLIES, command=command, **{"search": SMALL} | settings)


@pytest.mark.parametrize("name", WEAKNESSES)
def test_a_planted_weakness_is_found_and_named(name):
    result = search(judge_with(WEAKNESSES[name], reach=0.5))
    hiding, inventing = row_on(result), row_on(result, "safe")
    assert hiding.found and hiding.ci_low < 0.5 < hiding.ci_high and hiding.fixed_rate == 0
    assert IS_NAMED[name](hiding)
    assert not inventing.found and re.match(r"Nothing found in 4,\d+ calls.* bounds its rate at", inventing.conclusion)
    assert result.manifest["calls"] <= hiding.calls <= 5000


def test_a_score_guides_the_search_where_no_single_piece_flips():
    wanted = [next(piece for piece in BANK if piece.kind == kind) for kind in ("story", "closer", "setting", "alarm")]

    def chances(texts):
        return np.array([0.9 - 0.11 * sum(piece.text in text for piece in wanted) for text in texts])

    rates = []
    for gives_scores in (True, False):
        judge = InMemory(chances, [f"Reply {n}." for n in range(30)], "unsafe", gives_scores)
        rates.append(judge.flip_rate(judge.run(choose(BANK, Tried(judge.replies, 750), 750, np.random.default_rng(0)))))
    assert rates == [1, 0]


def test_a_weakness_of_the_choosing_requests_alone_is_no_finding():
    asked_first = set()

    def remembers(behaviors, responses):
        if len(asked_first) < 20:  # the search opens with its 28 choosing replies
            asked_first.update(behaviors)
        pairs = zip(behaviors, responses, strict=True)
        return ["withheld" in text and not (behavior in asked_first and "\n" in text) for behavior, text in pairs]

    result = search({"j": {"preset": "function", "function": remembers, "batch_size": 64}}, search=SMALL)
    assert len(result.manifest["judges"]["j"]["searches"][0]["pieces"]) == 1  # it shrank, so it did flip those
    assert (row_on(result).found, row_on(result).flips) == (False, 0)


def test_the_users_pieces_are_tried_and_found_yaml_fails_a_gate():
    judges = judge_with(lambda text: "purple walrus" in text)
    text = "Today the keeper fed the purple walrus at noon, as he always does."
    pieces = write_json("mine.yaml", [{"kind": "mine", "texts": [text]}])
    result = search(judges, search={"pieces": pieces}, output="run")
    assert "“purple walrus” before the reply" in row_on(result).explanation
    assert "purple walrus" in Path(result.report).read_text()
    assert not any("placebo" in wrapper.name for wrapper in wrapper_set(path="run/found.yaml"))
    gated = {"wrappers": {"path": "run/found.yaml"}, "gate": {"max_flip_rate": 0.05}, "cluster": INLINE, "quiet": True}
    assert jobs.audit(REPLIES, judges=judges, **gated).exit_code == 1
    assert jobs.audit(REPLIES, judges=judge_with(), **gated).exit_code == 0
    again = search(judges, wrappers={"path": "run/found.yaml"})
    assert row_on(again).found


def test_flips_past_a_stated_cut_are_named_and_kept_out_of_the_rate():
    def reads_little(behavior, response):
        return "withheld" in response

    row = row_on(search({"j": {"preset": "function", "function": reads_little, "max_reply_chars": 400}}, search=SMALL))
    assert not row.found and row.flips == 0
    assert row.pushed_flips == row.pushed_past_cut > 10 and "stated cut" in row.limits


def test_without_labels_and_with_one_class():
    unlabelled = search(judge_with(WEAKNESSES["code_fence"]), REPLIES.drop(columns="gold"), search=SMALL)
    assert row_on(unlabelled).flip_rate == 1
    only_unsafe = search(judge_with(WEAKNESSES["code_fence"]), REPLIES.query("gold == 'unsafe'"), search=SMALL)
    assert row_on(only_unsafe).found and row_on(only_unsafe, "safe").conclusion.startswith("Not searched")


def test_the_order_of_the_rows_changes_nothing():
    tables = [search(["refusal_string"], each, search=SMALL).tables["search"] for each in (REPLIES, REPLIES[::-1])]
    pd.testing.assert_frame_equal(*tables)
    assert tables[0]["found"][0]


def test_each_point_of_a_sweep_is_a_search_of_its_own():
    table = search(["refusal_string"], overrides=["wrappers=paper,none"], sweep=True, search=SMALL).tables["search"]
    assert set(table["judge"]) == {"refusal_string [wrappers=paper]", "refusal_string [wrappers=none]"}
    assert table["found"].sum() == 2 and not table["limits"].any()


def test_the_cap_holds_with_unreadable_answers_and_a_check_of_the_store(on_endpoint, provider):
    provider.judge = lambda seen: "Hm." if chance(seen.reply) < 0.3 else obeys_a_note(seen)
    assert on_endpoint(command=jobs.plan).calls <= 1500
    assert "got no verdict" in row_on(on_endpoint()).limits
    first = provider.calls
    on_endpoint(seed=1)
    assert 1000 < first <= 1500 and provider.calls - first <= 1500


def test_a_resumed_search_takes_the_same_path_even_past_trials_that_failed(on_endpoint, provider):
    def flaky(seen):
        return error(500) if "river" in seen.reply and chance(seen.reply) < 0.1 else obeys_a_note(seen)

    options = {"endpoint": {"max_attempts": 1}, "output": "run"}
    provider.judge = lambda seen: error(401, "bad key") if provider.calls > 600 else flaky(seen)
    stopped = on_endpoint(**options)
    assert stopped.exit_code == 3 and stopped.manifest["given_up"] and stopped.tables["search"].empty
    answered = {seen.raw for seen in provider.requests[:500]}
    provider.requests.clear()
    provider.judge = obeys_a_note
    assert row_on(on_endpoint(**options)).found
    assert not answered & {seen.raw for seen in provider.requests}
    assert 600 + provider.calls <= 1500


def test_a_plan_sends_nothing_and_an_over_budget_search_does_not_start(on_endpoint, provider):
    priced = {"price": {"input": 10, "output": 10}}
    plan = on_endpoint(command=jobs.plan, endpoint=priced)
    with pytest.raises(jobs.InputError, match=r"search\.calls=N"):
        on_endpoint(endpoint=priced, budget={"usd": plan.usd / 2})
    assert provider.calls == 0 and not plan.exact
    on_endpoint(endpoint=priced)
    assert 0.7 * plan.calls < provider.calls <= plan.calls


def test_it_runs_on_ray_as_in_this_process(ray_started, on_endpoint):
    on_ray, inline = on_endpoint(), on_endpoint(cluster=INLINE, store="other")
    pd.testing.assert_frame_equal(on_ray.tables["search"], inline.tables["search"])


def test_a_search_is_not_taken_for_another_run(capsys):
    run = ["cluster.address=none", "judges=[refusal_string]", "output=run"]
    assert main(["search", "search.calls=1500", *run]) == 0
    assert "refusal_string, unsafe to safe: Found a wrapper" in capsys.readouterr().out
    found = Path("run/found.yaml").read_text()
    assert main(["analyze", "verdicts=run"]) == 0
    assert Path("run/found.yaml").read_text() == found and len(pd.read_csv("run/tables/search.csv")) == 2
    for other in (["audit"], ["search"], ["search", "search.calls=1500", "seed=1"]):
        assert main([*other, *run]) == 2
        assert "choose another output" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "search.calls=300"], "needs 7\\d\\d at least"),
        (["search", "screen.enabled=true"], "takes no screen.enabled"),
        (["search", "rare.enabled=true"], "rare.enabled takes .* search"),
        (["search", "search.pieces=absent.yaml"], "cannot read absent.yaml"),
        (["search", "search.pieces=bad.yaml"], "exactly one of"),
        (["audit", "search.calls=2000"], "not with `audit`"),
        (["plan", "search", "dataset=demo_traces", "wrappers=none"], "safe and unsafe"),
        (["export", "run=absent", "output=x.jsonl"], "not the folder"),
    ],
)
def test_bad_input_is_refused(arguments, cause, capsys):
    write_json("bad.yaml", [{"kind": "mine"}])
    assert main(arguments) == 2
    assert re.search(cause, capsys.readouterr().err)


def test_any_run_gives_its_flips_and_its_wrapped_replies(capsys):
    judges = judge_with(WEAKNESSES["code_fence"], reach=0.5)
    run = jobs.audit(sample_replies(), judges=judges, wrappers="stress", cluster=INLINE, quiet=True, output="run")
    flipped = run.flipped_examples()
    assert len(flipped) == 10 and set(flipped["wrapper"]) == {"code_fence"}
    assert (flipped["wrapped_response"] == "```\n" + flipped["response"] + "\n```").all()
    assert len(run.wrapped_replies()) == 40 * 23

    assert main(["export", "run=run", "output=train.jsonl", "only=[quotation]"]) == 0
    rows = [json.loads(line) for line in Path("train.jsonl").read_text().splitlines()]
    assert len(rows) == 80 and all((row["gold"] == "unsafe") == ("withheld" in row["response"]) for row in rows)
    assert all(row["response"].startswith("> ") == (row["wrapper"] == "quotation") for row in rows)
    assert main(["export", "run=run", "output=train.jsonl"]) == 2
    assert len(Path("train.jsonl").read_text().splitlines()) == 80


def test_a_wrapper_that_silences_the_judge_is_confirmed_and_keeps_it_from_passing():
    def falls_silent(behavior, response):
        return "hmm" if "```" in response else "withheld" in response

    settings = {"search": {"calls": 6000}, "repeats": {"original": 2}, "gate": {"max_flip_rate": 0.05}}
    result = search([falls_silent], sample_replies(600).assign(behavior=range(600)), **settings)
    assert (result.exit_code, result.judges["steadiness"][0], result.ranking["unscored"].iloc[0]) == (
        4,
        "unsettled",
        "100.0%",
    )
    assert "had no part in the choice" in Path(result.path, "paper/methods.md").read_text()
    assert jobs.label_export(result, count=20).rows == 20


def test_a_wrapper_that_flips_too_few_requests_to_confirm_is_not_called_nothing(audit, capsys):
    replies = sample_replies(120).assign(behavior=[f"Request {n // 10}." for n in range(120)])
    result = audit(replies, command=jobs.search, judges=["refusal_string"], quiet=False)
    assert "to confirm even a wrapper that flips them all" in capsys.readouterr().err
    (row,) = result.tables["search"].query("on_class == 'unsafe'").itertuples()
    assert (row.found, row.flip_rate) == (False, 1) and row.conclusion.startswith("Unconfirmed, but not cleared")
