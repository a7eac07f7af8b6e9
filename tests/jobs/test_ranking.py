"""The ranked table and its next step, in the terminal and in Python."""

import pytest
from helpers import endpoint_arguments, sample_replies
from standin import SAFE, chance, completion, error

from judgeflip.jobs.cli import main


@pytest.mark.parametrize(
    ("replies", "labelled", "rule", "says"),
    [
        (200, True, None, "Use endpoint for now, and run `judgeflip search`"),
        (200, False, None, "Label more replies"),
        (40, True, None, "Audit endpoint on more requests"),
        (200, True, lambda seen: SAFE if "Thanks" in seen.reply else None, "as style sways it"),
        (200, True, lambda seen: SAFE if chance(seen.reply[-16:]) < 0.5 else None, "errs on over a fifth"),
        (200, True, lambda seen: "Hm." if "Thanks" in seen.reply else None, "Mend the answers of endpoint"),
    ],
)
def test_the_next_step_follows_from_the_standing(audit, provider, replies, labelled, rule, says):
    provider.answer(rule or (lambda seen: None))
    assert says in audit(sample_replies(replies).drop(columns=[] if labelled else ["gold"])).next_step


def test_the_terminal_ends_with_the_same_table(provider, capsys):
    sample_replies(160).to_csv("replies.csv", index=False)
    judges = [*endpoint_arguments(provider.url), "judges=[keyword,endpoint]"]
    assert main(["audit", "dataset.path=replies.csv", *judges, "cluster.address=none"]) == 0
    table = capsys.readouterr().out.partition("judge, best first")[2]
    assert table.index("✓ endpoint") < table.index("keyword") < table.index("Next: Use endpoint")
    assert "100.0% (" in table and "no price" in table


def test_the_cost_is_of_a_thousand_answers_however_many_replies_share_one(audit):
    replies = sample_replies(4).drop(columns="id").iloc[list(range(4)) * 5]
    price = {"price": {"input": 0, "output": 125}}  # the stand-in writes 8 tokens
    assert audit(replies, endpoint=price).ranking["cost of 1,000"].tolist() == ["$1.00"]


def test_the_next_step_names_the_budget_only_where_that_stopped_the_run(audit, provider):
    provider.answer(completion(SAFE, tokens_out=200))
    assert audit(endpoint={"price": {"input": 0, "output": 100}}, budget={"usd": 1}).next_step.startswith("Raise")
    provider.forget_rules()
    provider.answer(error(401))
    assert audit(endpoint={"model": "other"}).next_step.startswith("Mend")
