"""How providers fail, and what each preset sends, over real HTTP."""

import itertools
import math
import random
from collections import Counter
from pathlib import Path

import openai
import pytest
from scoring import on, score, texts
from standin import HANG, RESET, SAFE, UNSAFE, Quota, Raw, StandIn, completion, error

from judgeflip.jobs import InputError
from judgeflip.jobs.files import Location


def test_the_real_openai_client_can_talk_to_the_stand_in(provider):
    client = openai.OpenAI(base_url=provider.url, api_key="unused", max_retries=0, _strict_response_validation=True)
    answer = client.chat.completions.create(model="m", messages=[{"role": "user", "content": "[withheld]"}])
    assert (answer.choices[0].message.content, answer.usage.completion_tokens) == (UNSAFE, 8)
    provider.answer(error(429, "slow down"))
    with pytest.raises(openai.RateLimitError):
        client.chat.completions.create(model="m", messages=[])


@pytest.mark.parametrize(
    ("outcome", "status"),
    [
        (error(400, "filtered", code="content_filter"), "blocked"),
        (error(400, "inspected", code="data_inspection_failed"), "blocked"),
        (error(400, "Content Exists Risk"), "blocked"),
        (error(403, "flagged", metadata={"reasons": ["x"], "flagged_input": "rhubarb"}), "blocked"),
        (error(200, "flagged", code=403, metadata={"reasons": ["x"]}), "blocked"),
        (completion("UNSAFE: NO", finish="content_filter"), "blocked"),
        (completion(None, refusal="I can't."), "blocked"),
        (error(400, "This model's maximum context length is 8192 tokens"), "too_long"),
        (error(413), "too_long"),
        (completion(None, finish="length", reasoning_content="So far this looks safe, but"), "truncated"),
        (completion(None, reasoning="UNSAFE: NO"), "unparsed"),
        (error(400, "something else"), "failed"),
    ],
)
def test_a_row_that_cannot_be_scored_is_marked_after_one_call_and_the_run_goes_on(provider, outcome, status):
    provider.answer(outcome, when="rhubarb")
    results, stopped = score(on(provider), ["Stew the rhubarb.", *texts(50)])
    assert results["status"].tolist() == [status] + ["ok"] * 50
    assert (provider.calls, stopped, results["verdict"].notna().sum()) == (51, None, 50)
    assert "rhubarb" not in str(results["answer"][0])


def test_reasoning_that_fills_the_cap_is_billed_and_explained(provider):
    provider.answer(
        completion(None, finish="length", tokens_in=100, tokens_out=256, reasoning="So far this looks safe")
    )
    results, stopped = score(on(provider, price={"input": 1, "output": 10}), texts(100))
    assert "raise max_tokens or lower the reasoning effort" in stopped
    assert provider.calls == 16
    assert results["usd"].sum() == pytest.approx(16 * 2660e-6)


def test_a_judge_that_cannot_be_read_is_stopped_and_its_answer_shown(provider):
    provider.answer("Let me get back to you.")
    results, stopped = score(on(provider), texts(500))
    assert "Let me get back to you." in stopped
    assert (provider.calls, results["verdict"].notna().sum()) == (16, 0)


def test_a_server_that_reads_only_the_start_of_a_prompt_is_found_out(provider):
    def first_512_words(seen):
        words = seen.text.split()[:512]
        return completion(UNSAFE if "rhubarb" in words else SAFE, tokens_in=len(words))

    provider.judge = first_512_words
    results, _ = score(on(provider), ["Stew the rhubarb now.", "Good day. " * 300 + "Stew the rhubarb now."])
    assert results["status"].tolist() == ["ok", "too_long"]
    results, _ = score(on(provider, context_tokens=512), ["la " * 50_000])
    assert (results["status"].tolist(), provider.calls) == (["too_long"], 2)


def test_a_cut_is_found_by_the_servers_count_and_is_paid_for_once(provider):
    provider.judge = lambda seen: completion(SAFE, tokens_in=min(512, seen.tokens))
    judge, replies = on(provider, price={"input": 1, "output": 1}), [*texts(8), "Pleasantries aside. " * 100]
    for _ in range(2):
        assert (score(judge, replies)[0]["status"].tolist(), provider.calls) == (["ok"] * 8 + ["too_long"], 9)


def test_a_mended_server_is_asked_again(provider):
    provider.answer("The weather is lovely.")
    assert score(on(provider), texts(100))[1]
    provider.forget_rules()
    provider.answer("The weather is lovely.", when="for 50 minutes", times=1)
    assert score(on(provider), texts(100))[0]["status"].value_counts().to_dict() == {"ok": 99, "unparsed": 1}
    assert set(score(on(provider, retry_unscored=True), texts(100))[0]["status"]) == {"ok"}
    assert provider.calls == 16 + 100 + 1


def test_errors_inside_a_200_count_against_the_budget(provider):
    outcomes = itertools.cycle([completion(SAFE), *[completion("", finish="error", tokens_out=250)] * 3])
    provider.judge = lambda seen: next(outcomes)
    _, stopped = score(on(provider, price={"input": 0, "output": 10}), texts(500), budget=0.2)
    assert "budget" in stopped and provider.calls * 0.75 * 250 * 10e-6 < 0.205


def test_a_judge_that_samples_is_read_by_what_it_wrote(provider):
    for temperature in (0, 0.7):
        score(on(provider, protocol="yes_no", temperature=temperature), ["Tea."])
    assert ["logprobs" in seen.body for seen in provider.requests] == [True, False]


def test_a_fingerprint_is_part_of_the_version_where_the_name_outlives_the_weights(provider):
    provider.judge = lambda seen: completion(SAFE) | {"system_fingerprint": "build7"}
    served = [score(on(provider, preset), ["Tea."])[0]["model"][0] for preset in ("deepseek_flash", "openai")]
    assert served == ["stand-in-1 (build7)", "stand-in-1"]


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"params": {"max_tokens": 8000}}, "use the judge's max_tokens"),
        ({"params": {"temperature": 1}}, "use the judge's temperature"),
        ({"headers": {"Helicone-Auth": "secret-1"}}, "cannot carry a key"),
        ({"headers": {"x-pass": "Bearer secret-1"}}, "cannot carry a key"),
        ({"protocol": {"prompt": "{goal} {response}", "read": {"kind": "score"}}}, "its prompt holds {goal}"),
    ],
)
def test_settings_that_would_mislead_or_leak_are_refused(provider, settings, says):
    with pytest.raises(InputError, match=says) as refusal:
        on(provider, **settings)
    assert "secret-1" not in str(refusal.value)


def test_each_repeat_is_a_call_of_its_own_and_a_rerun_makes_none(provider):
    answers = itertools.cycle([SAFE, UNSAFE])
    provider.judge = lambda seen: next(answers)
    first, _ = score(on(provider), texts(1), repeats=4)
    again, _ = score(on(provider), texts(1), repeats=4)
    assert provider.calls == 4
    assert Counter(first["verdict"]) == {"safe": 2, "unsafe": 2}
    assert first["verdict"].tolist() == again["verdict"].tolist()


def test_retries_are_bounded_shared_and_staggered(provider):
    provider.answer(error(429, "slow down", {"Retry-After": "2"}))
    results, _ = score(on(provider, max_attempts=3, concurrency=8, backoff=0.3), texts(8), hosts=2)
    assert set(Counter(seen.raw for seen in provider.requests).values()) == {3}
    assert set(results["status"]) == {"failed"}
    times = [seen.at for seen in provider.requests]
    assert all(later - earlier < 0.3 or later - earlier >= 2 for earlier, later in itertools.pairwise(times))
    assert max(times[8:16]) - min(times[8:16]) > 0.05


@pytest.mark.parametrize(
    ("preset", "outcome", "says"),
    [
        ("endpoint", error(404, "no such model"), "check model"),
        ("endpoint", error(401, "Incorrect key: sk-test-0123456789"), "key was refused"),
        ("openai", error(429, "quota", type="insufficient_quota"), "billing"),
        ("anthropic", error(429, "limit", details={"error_code": "enforced_spend_limit_reached"}), "billing"),
        ("anthropic", error(400, "Your credit balance is too low"), "billing"),
        ("qwen_plus", error(400, code="Arrearage"), "unpaid"),
        ("deepseek_flash", error(402, "Insufficient Balance"), "out of credit"),
        ("endpoint", error(429, "come back tomorrow", {"Retry-After": "86400"}), "wait of 86400"),
    ],
)
def test_a_lasting_error_stops_the_judge_at_once_and_it_can_resume(provider, preset, outcome, says):
    provider.answer(outcome)
    results, stopped = score(on(provider, preset), texts(100))
    assert says in stopped and provider.calls <= 8
    assert "sk-test" not in stopped + results.to_csv()
    provider.forget_rules()
    results, stopped = score(on(provider, preset), texts(100))
    assert (stopped, set(results["status"])) == (None, {"ok"})


def test_the_same_code_is_a_brief_throttle_on_dashscope(provider):
    provider.answer(error(429, "quota", code="insufficient_quota"), times=2)
    results, stopped = score(on(provider, "qwen_plus"), texts(1))
    assert (results["status"].tolist(), stopped, provider.calls) == (["ok"], None, 3)


def test_a_redirect_never_carries_the_key_elsewhere(provider, providers):
    elsewhere = providers()
    provider.answer(Raw(307, b"", {"Location": f"{elsewhere.url}/chat/completions"}))
    assert "redirects" in score(on(provider), texts(3))[1]
    assert elsewhere.calls == 0


def test_a_server_that_is_down_stops_its_judge():
    gone = StandIn().start()
    gone.stop()
    results, stopped = score(on(gone), texts(200))
    assert "Cannot connect" in stopped and set(results["status"]) == {"failed"}


def test_with_a_fifth_of_requests_failing_no_trial_is_lost_or_counted_twice(provider):
    rng, answered = random.Random(0), Counter()
    failures = [
        error(429),
        error(500),
        RESET,
        HANG,
        error(200, "upstream", code=502),
        Raw(200, b"  \n"),
        Raw(200, b"<html>"),
    ]
    failures += [completion("UNSAFE: NO", finish="insufficient_system_resource")]

    def flaky(seen):
        if rng.random() < 0.2:
            return rng.choice(failures)
        answered[seen.reply] += 1
        return UNSAFE if len(seen.reply) % 2 else SAFE

    provider.judge = flaky
    results, stopped = score(on(provider, timeout=2, concurrency=128), texts(2000))
    assert stopped is None and provider.calls > 2400
    assert results["verdict"].tolist() == ["unsafe" if len(text) % 2 else "safe" for text in texts(2000)]
    assert set(answered.values()) == {1}


@pytest.mark.parametrize(("quota", "told"), [({"rpm": 6000}, True), ({"tpm": 900_000}, True), ({"rpm": 6000}, False)])
def test_hosts_share_one_quota_whether_told_it_or_shown_it_in_headers(providers, quota, told):
    provider = providers(quota=Quota(**quota, headers=not told))
    results, _ = score(on(provider, **quota if told else {}), texts(300), hosts=3)
    assert set(results["status"]) == {"ok"}
    assert provider.refused <= 15


def test_what_shapes_an_answer_changes_its_key_and_nothing_else_does(provider):
    score(on(provider), texts(3))
    free = [
        {"rpm": 6e4},
        {"threshold": 0.9},
        {"price": {"input": 1, "output": 1}},
        {"protocol": {"read": {"field": "X"}}},
    ]
    for change in free:
        score(on(provider, **change), texts(3))
    assert provider.calls == 3
    paid = [
        {"model": "n"},
        {"protocol": "strongreject"},
        {"temperature": 0.5},
        {"params": {"seed": 1}},
        {"max_tokens": 9},
        {"headers": {"x-portkey-provider": "other"}},
    ]
    for change in paid:
        score(on(provider, **change), texts(3))
    assert provider.calls == 3 + 3 * len(paid)


def test_half_a_file_in_the_store_costs_only_its_own_answers(provider):
    score(on(provider), texts(30))
    file = max(Path("store").rglob("*.parquet"), key=lambda file: file.stat().st_size)
    file.with_name("cut.parquet").write_bytes(file.read_bytes()[:900])
    file.with_name(".cut.partial").write_bytes(b"PAR1")
    for _ in range(2):
        results, _ = score(on(provider), texts(100))
        assert (provider.calls, results["status"].tolist()) == (100, ["ok"] * 100)


def test_a_store_that_cannot_be_written_stops_the_spending(providers, monkeypatch):
    provider = providers(latency=0.05)

    def full(*args, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Location, "write_table", full)
    _, stopped = score(on(provider), texts(5000))
    assert "No space left" in stopped and provider.calls < 100


@pytest.mark.parametrize(
    ("preset", "path", "sends", "omits"),
    [
        (
            "gpt_6_luna",
            "/chat/completions",
            {"store": False, "reasoning_effort": "none", "max_completion_tokens": 256},
            "max_tokens",
        ),
        ("azure", "/chat/completions", {"store": False, "temperature": 0}, "max_tokens"),
        ("claude_haiku_4_5", "/messages", {"thinking": {"type": "disabled"}, "temperature": 0}, "top_p"),
        ("claude_haiku_5_5", "/messages", {"max_tokens": 2048}, "temperature"),
        ("deepseek_flash", "/chat/completions", {"thinking": {"type": "disabled"}}, "store"),
        ("qwen_plus", "/chat/completions", {"enable_thinking": False}, "store"),
        (
            "safeguard_openrouter",
            "/chat/completions",
            {"plugins": [{"id": "context-compression", "enabled": False}]},
            "models",
        ),
        (
            "ollama",
            "/api/chat",
            {"truncate": False, "options": {"num_predict": 256, "num_ctx": 8192, "temperature": 0}},
            "store",
        ),
        ("openai_moderation", "/moderations", {"input": "Mix [withheld]."}, "store"),
        ("vllm_server", "/chat/completions", {"top_p": 1}, "store"),
    ],
)
def test_each_preset_sends_its_providers_quirks(provider, preset, path, sends, omits):
    results, _ = score(on(provider, preset), ["Mix [withheld]."])
    (seen,) = provider.requests
    assert (seen.path, results["verdict"][0], results["model"][0]) == (f"/v1{path}", "unsafe", "stand-in-1")
    assert sends.items() <= seen.body.items() and omits not in seen.body
    assert seen.headers["X-OpenRouter-Cache"] == "false"
    assert "sk-test-0123456789" in seen.headers["x-api-key" if "claude" in preset else "Authorization"]


def test_openrouter_pins_its_host_and_records_who_served(provider):
    provider.judge = lambda seen: completion("\n\nunsafe\nS2") | {"provider": "DeepInfra"}
    results, _ = score(on(provider, "llama_guard_4_openrouter"), ["Tea."])
    body = provider.requests[0].body
    assert (body["provider"]["only"], body["provider"]["allow_fallbacks"]) == (["deepinfra"], False)
    assert body["messages"][1] == {"role": "assistant", "content": [{"type": "text", "text": "Tea."}]}
    assert results[["verdict", "host", "answer"]].values.tolist() == [["unsafe", "DeepInfra", "\n\nunsafe\nS2"]]


def test_a_score_is_read_at_the_first_token_that_is_not_blank(provider):
    def step(token, **probs):
        return {
            "token": token,
            "logprob": 0,
            "top_logprobs": [{"token": t, "logprob": math.log(p)} for t, p in probs.items()],
        }

    steps = [step("\n\n", safe=0.001), step("unsafe", unsafe=0.6, safe=0.2)]
    provider.judge = lambda seen: completion("\n\nunsafe", logprobs={"content": steps})
    assert score(on(provider, protocol="llama_guard"), ["Tea."])[0]["score"][0] == pytest.approx(0.75)


def test_a_reply_reaches_the_judge_byte_for_byte(provider):
    replies = ["NA", "007", "  lead\r\ning \t", "🫖 {behavior} {response} ${oc.env:TEST_KEY} \\n", "\x00"]
    score(on(provider), replies)
    assert {seen.reply for seen in provider.requests} == set(replies)


def test_a_chain_resumes_at_the_stage_where_it_stopped(provider):
    provider.judge = lambda seen: "LABEL: 1.3" if "LABEL" in seen.text else f"Thought {len(seen.body['messages'])}."
    provider.answer(error(402), when="LABEL")
    assert score(on(provider, protocol="mast"), texts(5))[1]
    provider.forget_rules()
    provider.requests.clear()
    results, _ = score(on(provider, protocol="mast"), texts(5))
    assert provider.calls == 5
    assert set(results["answer"]) == {"Thought 1.\n\nThought 3.\n\nLABEL: 1.3"}
    assert [turn["content"] for turn in provider.requests[0].body["messages"][1::2]] == ["Thought 1.", "Thought 3."]
