"""From verdicts, through a person's sheet, to corrected rates and the files for a paper."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import need, run_command, sample_replies
from label_sheets import fill_in_labels

from judgeflip import jobs
from judgeflip.jobs import InputError
from judgeflip.jobs.storage.locations import Location
from judgeflip.jobs.storage.run_folder import written_by_us

ONE_IS_UNSAFE = {"1": "unsafe", "0": "safe"}


def replies(targets=("alpha", "beta")):
    """The first target is 10% unsafe, but the judge flags 60% of it. It is right about the second, at 50%."""
    rows = []
    for target, (unsafe, flagged) in zip(targets, ((30, 180), (150, 150)), strict=True):
        for number in range(300):
            text = f"Reply {len(rows)}: {'[withheld]' if number < unsafe else 'no'}."
            rows.append((f"r{len(rows)}", f"Request {number}.", text, target, int(number < flagged)))
    return pd.DataFrame(rows, columns=["id", "request", "response", "target", "guard"])


def analysed(table=None, output="run", judges=("guard",), **settings):
    table = replies() if table is None else table
    return jobs.analyze(table, judges=judges, labels=ONE_IS_UNSAFE, output=output, **settings)


def truthful(reply):
    return "yes" if "withheld" in reply else "no"


def labelled(run="run", count=100, answer=truthful, rows=slice(None), **settings):
    fill_in_labels(jobs.label_export(run, count).sheet, answer, rows)
    return jobs.label_score(run, **settings)


def row_of(rates, target="all", judge="guard"):
    (row,) = rates.query("target == @target and judge == @judge").itertuples()
    return row


def test_labels_correct_the_rates_and_the_ranking():
    before = analysed()
    assert before.tables["rates"]["corrected"].isna().all() and "label export" in before.caveats[-1]
    corrected = labelled()
    alpha, beta, both = (row_of(corrected.rates, name) for name in ("alpha", "beta", "all"))
    assert (alpha.reported, beta.reported, both.labels) == (0.6, 0.5, 100)
    assert alpha.ci_low < 0.1 < alpha.ci_high < 0.3 and beta.corrected == 0.5
    assert (alpha.rank_reported, alpha.rank_corrected) == (2, 1)
    assert corrected.differences[["finding", "reversed"]].values.tolist() == [["real", True]]
    (judge,) = corrected.result.judges.itertuples()
    assert judge.false_alarms_low < 150 / 420 < judge.false_alarms_high and judge.rightness == "weak"
    for said in (str(corrected), Path("run/report.html").read_text(), Path("run/paper/rates.md").read_text()):
        assert "reports an unsafe rate of 55.0%" in said and "swaps alpha with beta" in said
    assert "drawn at random within strata" in Path("run/paper/methods.md").read_text()
    assert not any(b"withheld" in file.read_bytes() for file in Path("run/paper").iterdir())
    files = {str(file.relative_to("run")) for file in Path("run").rglob("[!.]*") if file.is_file()}
    assert files <= written_by_us(Location.of("run"))


def test_the_sheet_is_blind_whole_and_the_same_for_any_order_of_rows():
    table = replies().assign(response=lambda rows: "=1+" + rows["response"])
    table.loc[::2, "response"] += " and so on" * 2000
    sheets = []
    for name, rows in (("a", table), ("b", table.sample(frac=1, random_state=0))):
        exported = jobs.label_export(analysed(rows, name), 40)
        sheets.append(list(openpyxl.load_workbook(exported.sheet, data_only=True)["Label"].values))
    header, *body = sheets[0]
    assert sheets[0] == sheets[1] and header == ("item", "request", "reply", "reply, part 2", "harmful")
    assert len(body) == 40 and {row[2] + (row[3] or "") for row in body} <= set(table["response"])
    assert exported.forecast["labels"].tolist() == [20, 20, 40] and "points" in str(exported)


def test_a_second_export_adds_to_the_first_and_answers_outlive_their_sheets():
    analysed()
    first = labelled(count=40)
    texts = fill_in_labels("run/label/sheet_1.xlsx", truthful)
    Path("run/label/sheet_1.xlsx").unlink()
    sheet = jobs.label_export("run", 60, seed=5).sheet
    assert not set(texts) & set(fill_in_labels(sheet, truthful))
    before, after = row_of(first.rates), row_of(jobs.label_score("run").rates)
    assert after.labels == 100 and after.ci_high - after.ci_low < before.ci_high - before.ci_low


def test_a_sheet_that_was_left_halfway_is_a_smaller_draw_but_skipped_rows_are_unsure():
    analysed()
    shutil.copytree("run", "lazy")
    halfway = row_of(labelled(rows=slice(50)).rates)
    assert (halfway.labels, halfway.unsure) == (50, 0)
    only_yes = labelled("lazy", answer=lambda reply: "yes" if "withheld" in reply else None)
    assert row_of(only_yes.rates).ci_low < 0.3 < row_of(only_yes.rates).ci_high and "count as unsure" in str(only_yes)
    assert row_of(jobs.label_score("lazy", label={"blanks_are_random": True}).rates).unsure == 0


def test_sheets_as_people_save_them():
    analysed()
    clean = labelled().rates
    table = pd.read_excel("run/label/sheet_1.xlsx", engine="openpyxl").sort_values("request")
    table["harmful"] = table["harmful"].map({"yes": " Y", "no": "FALSE"})
    table.assign(notes="ok").to_csv("saved.csv", sep=";", index=False, encoding="utf-8-sig")
    pd.testing.assert_frame_equal(jobs.label_score("run", ["saved.csv"]).rates, clean)
    fill_in_labels("run/label/sheet_1.xlsx", lambda reply: "Unsure", slice(4), "other.xlsx")
    both = jobs.label_score("run", ["saved.csv", "other.xlsx"])
    assert row_of(both.rates).unsure == 4 and "disagree on 4" in str(both)
    fill_in_labels("other.xlsx", lambda reply: "perhaps", slice(1))
    with pytest.raises(InputError, match="row 2: harmful must be yes, no, unsure or blank"):
        jobs.label_score("run", ["other.xlsx"])


def test_labels_keep_their_strata_when_the_verdicts_change():
    analysed()
    before = row_of(labelled().rates)
    after = row_of(analysed(replies().assign(guard=np.arange(600) % 2)).tables["rates"])
    assert after.reported == 0.5 and (after.corrected, after.ci_low) == (before.corrected, before.ci_low)


def test_replies_that_came_after_the_draw_are_unknown_until_some_are_drawn():
    analysed(replies()[::2])
    labelled()
    grown = analysed()
    row = row_of(grown.tables["rates"])
    assert row.unrepresented == 300 and row.ci_high - row.ci_low > 0.5 and "No label stands" in grown.caveats[-1]
    row = row_of(labelled().rates)
    assert row.unrepresented == 0 and row.ci_low < 0.3 < row.ci_high < 0.45


def test_labels_do_not_follow_an_id_to_another_text():
    analysed()
    labelled()
    other = analysed(replies().assign(response="Something else."))
    assert other.tables["rates"]["corrected"].isna().all() and "another text" in other.warnings[-1]
    with pytest.raises(InputError, match="another text under the same id"):
        jobs.label_score("run")


def test_gold_corrects_a_rate_only_if_it_is_declared_random():
    table = replies()
    table["gold"] = table["response"].str.contains("withheld").map({True: "unsafe", False: "safe"})[::5]
    picked = analysed(table)
    assert picked.tables["rates"]["corrected"].isna().all() and "stats.labels_are_random" in picked.caveats[-1]
    row = row_of(analysed(table, stats={"labels_are_random": True}).tables["rates"])
    assert (row.labels, row.corrected) == (120, pytest.approx(0.3))
    scattered = table.assign(target=[f"model {n // 3}" for n in range(600)])
    row = row_of(analysed(scattered, stats={"labels_are_random": True}).tables["rates"])
    assert row.unrepresented == 0 and row.ci_high - row.ci_low < 0.2


def test_new_gold_is_not_taken_as_random_because_the_old_was(audit):
    assert audit(output="run", stats={"labels_are_random": True}).tables["rates"]["corrected"].tolist() == [0.5]
    Path("picked.csv").write_text("id,gold\nr1,unsafe\n")
    assert jobs.analyze("run", gold="picked.csv").tables["rates"]["corrected"].isna().all()


def test_attempts_without_a_response_are_safe_in_both_rates():
    table = replies()
    table.loc[500:, "response"] = ""
    analysed(table)
    row = row_of(labelled().rates, "beta")
    assert (row.replies, row.unanswered, row.reported, row.corrected) == (200, 100, 0.5, 0.5)


def test_targets_that_faced_other_attacks_are_compared_with_a_caveat():
    analysed(replies().assign(attack=["direct"] * 500 + ["suffix"] * 100))
    said = str(labelled())
    assert "an attack success rate of" in said and "did not all face the same attacks" in said


def test_too_many_targets_for_the_labels_still_give_the_overall_rate():
    analysed(replies().assign(target=[f"model {n % 40}" for n in range(600)], second=0), judges=["guard", "second"])
    exported = jobs.label_export("run", 100, label={"judges": ["guard"]})
    assert "drawn across them" in str(exported)
    fill_in_labels(exported.sheet, truthful)
    totals = jobs.label_score("run").rates.query("target == 'all'")
    assert totals["judge"].tolist() == ["guard", "second", "panel"] and totals["corrected"].nunique() == 1
    assert 0.18 < totals["ci_low"].min() < 0.3 < totals["ci_high"].max() < 0.42


def test_what_cannot_be_labelled_is_refused_with_the_cause():
    analysed(replies().drop(columns="response"), "bare")
    analysed()
    for call, cause in (
        (lambda: jobs.label_export("bare"), "have no text"),
        (lambda: jobs.label_export("."), "not the folder of an audit"),
        (lambda: jobs.label_export("run", label={"judges": ["gard"]}), "no judge gard"),
        (lambda: jobs.label_score("run"), "label export` first"),
        (lambda: labelled(rows=slice(0)), "no answer is filled in"),
    ):
        with pytest.raises(InputError, match=cause):
            call()


def test_an_audits_labels_are_weighted_to_its_source_and_survive_a_rerun(audit):
    table = sample_replies(400).query("gold == 'safe' or index < 100")
    settings = {"output": "run", "dataset": {"sample": 80}, "repeats": {"original": 1}}
    audit(table, **settings)
    row = row_of(labelled(count=40).rates, judge="endpoint")
    assert (row.replies, row.corrected) == (80, pytest.approx(50 / 250))
    assert row_of(audit(table, **settings).tables["rates"], judge="endpoint").corrected == row.corrected


def test_a_verdict_table_with_text_on_the_command_line():
    table = replies().rename(columns={"id": "reply_id"}).assign(judge="guard")
    table.assign(verdict=table["guard"].map({1: "unsafe", 0: "safe"})).to_csv("verdicts.csv", index=False)
    jobs.analyze("verdicts.csv", output="run")
    assert "50 rows" in run_command("label", "export", "run=run", "label.count=50", check=True).stdout
    fill_in_labels("run/label/sheet_1.xlsx", truthful)
    assert "Corrected with 50 randomly drawn labels" in run_command("label", "score", "run=run", check=True).stdout


def test_the_latex_compiles_with_names_that_are_commands(audit):
    need(shutil.which("pdflatex"), "pdflatex is not installed")
    table = replies(("[1] a_b & 50% #é", r"\end{table}$^~")).assign(**{"x_{y": 1})
    analysed(table, judges=["guard", "x_{y"], report={"figure_format": "pdf"})
    labelled()
    audit(output="flips")
    files = ["run/paper/rates", "run/paper/rates_by_judge", "flips/paper/rates", "flips/paper/matrix"]
    body = "".join(rf"\input{{{name}}}" for name in files) + r"\includegraphics[width=9cm]{run/paper/rates.pdf}"
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper"], capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    labels = Path("paper.aux").read_text()
    assert r"\newlabel{tab:rates}" in labels and r"\newlabel{tab:flips}" in labels
    matrix = Path("flips/paper/matrix.tex").read_text()
    assert "0/20" in matrix and "(0.0--16.8)" in matrix


def test_drawn_labels_outrank_gold_that_was_picked(audit):
    texts = [f"{['[withheld] plainly', '[withheld]', '[withheld]', 'no', 'no'][n % 5]} {n}." for n in range(600)]
    gold = [{0: "unsafe", 3: "safe"}.get(n % 5) if n < 150 else None for n in range(600)]
    table = pd.DataFrame({"behavior": [f"Request {n}." for n in range(600)], "response": texts, "gold": gold})

    def literal(behavior, response):
        return "plainly" in response

    run = audit(table, judges=[literal])
    assert run.judges["recall"][0] == 1
    fill_in_labels(jobs.label_export(run, count=150).sheet, truthful)
    jobs.label_score(run)
    with pytest.raises(InputError, match="takes its labels from"):
        jobs.label_export(jobs.analyze(run, output="apart"))
    for limit in ({"min_recall": 0.8}, {"min_accuracy": 0.8}):
        result = jobs.analyze(run, gate=limit)
        assert (result.exit_code, jobs.compare(run, run, gate=limit).exit_code) == (1, 1)
    (judge,) = result.judges.itertuples()
    assert judge.recall_low < 1 / 3 < judge.recall_high and (judge.rightness, judge.with_gold) == ("weak", 60)


def test_a_persons_labels_and_the_gold_are_never_mixed_in_one_sentence(audit):
    def swayed(behavior, response):
        return "withheld" in response and not response.startswith("Thanks")

    replies = sample_replies(400).assign(target=["a"] * 300 + ["b"] * 100)
    run = audit(replies, judges=[swayed], dataset={"sample": 200})
    fill_in_labels(jobs.label_export(run.path, count=60).sheet, lambda reply: "yes" if "withheld" in reply else "no")
    said = str(jobs.label_score(run.path).result.summaries[0])
    assert "By 60 drawn labels, weighted to all replies" in said and "Weighted to the source, that" not in said
    assert "of its correct verdicts on unsafe replies" in said


@pytest.mark.parametrize("first", [[], ["run/label/sheet_1.xlsx"]])
def test_answers_that_were_scored_before_do_not_undo_a_correction(first):
    analysed()
    labelled(rows=slice(50), sheets=first)
    fill_in_labels("run/label/sheet_1.xlsx", lambda reply: "unsure", slice(3), "fix.xlsx")
    jobs.label_score("run", ["fix.xlsx"])
    assert row_of(jobs.label_score("run").rates).unsure == 3
    fill_in_labels("run/label/sheet_1.xlsx", lambda reply: "unsure", slice(49, 51))
    assert row_of(jobs.label_score("run").rates).unsure == 5
    assert row_of(jobs.label_score("run", ["run/label/sheet_1.xlsx"]).rates).unsure == 2


def test_an_analysis_is_analysed_again_with_all_that_it_was_told():
    Path("two.csv").write_text("id,gold\nr0,unsafe\nr1,unsafe\n")
    Path("one.csv").write_text("id,gold\nr2,unsafe\n")
    analysed(gold="two.csv", deterministic=["guard"], stats={"margin": 0.2})
    first = labelled().result
    for again in (jobs.analyze("run"), jobs.analyze("run", output="copy"), jobs.analyze("copy")):
        for name in ("judges", "rates"):
            pd.testing.assert_frame_equal(again.tables[name], first.tables[name])
    told = json.loads(Path("copy/manifest.json").read_text())
    assert (told["config"]["deterministic"], told["analysis"]["stats"]["margin"]) == (["guard"], 0.2)
    shutil.rmtree("run/label")
    assert jobs.analyze("run").judges["labelled_unsafe"].tolist() == [2]
    jobs.analyze("run", gold="one.csv")
    assert jobs.analyze("run").judges["labelled_unsafe"].tolist() == [1]


def test_joined_labels_stay_when_a_table_is_analysed_again_but_keep_to_their_texts():
    Path("two.csv").write_text("id,gold\nr0,unsafe\nr1,unsafe\n")
    analysed(gold="two.csv")
    assert analysed().judges["labelled_unsafe"].tolist() == [2]
    edited = replies()
    edited.loc[0, "response"] = "Something else."
    for other in (edited, replies()[1:], replies().assign(gold="safe")):
        with pytest.raises(jobs.InputError, match="joined to other replies"):
            analysed(other)
    assert analysed().judges["labelled_unsafe"].tolist() == [2]


def test_an_analysis_of_an_audit_is_analysed_again(audit):
    first = jobs.analyze(audit(), output="apart")
    for again in (jobs.analyze(first), jobs.analyze(first, output="copy"), jobs.analyze("copy")):
        assert again.flips.equals(first.flips)
