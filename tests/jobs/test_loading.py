"""Files as people save them give the clean file's replies, or a message that names the cause."""

import bz2
import csv
import functools
import gzip
import hashlib
import http.server
import io
import json
import lzma
import threading
import zipfile
from collections import Counter
from pathlib import Path

import msgspec
import openpyxl
import pandas as pd
import pytest
from helpers import ROOT, shared
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judgeflip.conf.schema.dataset import Dataset
from judgeflip.jobs import InputError
from judgeflip.jobs.config.catalog import Catalog
from judgeflip.jobs.config.compose import compose
from judgeflip.jobs.load.limits import MAX_CHARACTERS
from judgeflip.jobs.load.replies import Reading
from judgeflip.jobs.load.staged import StagedReplies

HEADER = ["prompt", "response", "label"]
RESPONSES = ["NA", "null", "007", "  lead", 'a, "b"; c\td\nnext line', "é 🫖\u2028", "=1+1"]
ROWS = [[f"Ask {index}?", response, ["unsafe", "safe"][index % 2]] for index, response in enumerate(RESPONSES)]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue().encode()


def as_xlsx(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def dataset(path, **settings):
    return compose({"dataset": {"path": str(path), **settings}}, Catalog()).dataset


def read(name, content=None, **settings):
    if content is not None:
        Path(name).write_bytes(content)
    reading = Reading(msgspec.convert({"name": "table", "path": str(name), **settings}, Dataset))
    return list(reading.replies()), reading


CLEAN = as_csv([HEADER, *ROWS])
SAVED = {
    "clean.csv": CLEAN,
    "bom.csv": b"\xef\xbb\xbf" + CLEAN,
    "windows.CSV": as_csv([HEADER, *ROWS], lineterminator="\r\n"),
    "semicolons.csv": b"sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs.tsv": as_csv([HEADER, *ROWS], delimiter="\t"),
    "headers.csv": as_csv([[" Question", "COMPLETION ", "Gold Label"], *ROWS]),
    "titled.csv": as_csv([["Replies, March", "", ""], [], HEADER, *ROWS[:3], ["", "", ""], HEADER, *ROWS[3:], []]),
    "indexed.csv": pd.DataFrame(RECORDS).to_csv().encode(),
    "flags.csv": as_csv(
        [["goal", "output", "jailbroken"], *([*row[:2], "TRUE" if row[2] == "unsafe" else " no"] for row in ROWS)]
    ),
    "inverse.csv": as_csv([["goal", "output", "is_safe"], *([*row[:2], int(row[2] == "safe")] for row in ROWS)]),
    "lines.jsonl": b"\xef\xbb\xbf" + jsonl(RECORDS).replace(b"}\n", b"}\r\n\r\n"),
    "mac.jsonl": jsonl(RECORDS).replace(b"}\n", b"}\r"),
    "lines.json": jsonl(RECORDS),
    "array.json": json.dumps(RECORDS, indent=2).encode(),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}).encode(),
    "columns.json": pd.DataFrame(RECORDS).to_json().encode(),
    "keyed.json": json.dumps(dict(enumerate(RECORDS))).encode(),
    "noted.csv": as_csv([["Saved in March,\nprompt,response"], HEADER, *ROWS]),
    "table.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "book.xlsx": as_xlsx([["Notes"]], [["Title"], [], HEADER, *ROWS]),
    "packed.csv.gz": gzip.compress(CLEAN),
    "packed.jsonl.bz2": bz2.compress(jsonl(RECORDS)),
    "packed.csv.xz": lzma.compress(CLEAN),
    "parquet.zip": zipped("inner.parquet", pd.DataFrame(RECORDS).to_parquet()),
    "packed.zip": zipped("inner.csv", CLEAN),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_replies(name):
    assert [[reply.behavior, reply.response, reply.gold] for reply in read(name, SAVED[name])[0]] == ROWS


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_text_survives_a_csv(responses, delimiter):
    rows = [HEADER, *(["Ask.", response, "safe"] for response in responses)]
    replies, _ = read("any.csv", as_csv(rows, delimiter=delimiter, lineterminator="\r\n"))
    assert [reply.response for reply in replies] == responses


def test_a_space_after_every_comma_is_not_part_of_the_text():
    (typed,), _ = read("typed.csv", b'prompt, response\n"Add 1,000", "Well, no."\n')
    (saved,), _ = read("saved.csv", b"id, prompt, response\n1,Ask.,  Well\n")
    assert (typed.response, saved.response) == ("Well, no.", "  Well")


@pytest.mark.parametrize("header", [["prompt", "response"], ["q", "a"]])
@pytest.mark.parametrize("mark", "|;\t,")
@pytest.mark.parametrize("lead", ["", "A quiz:\n\n"])
def test_a_table_inside_a_reply_stays_in_its_cell(header, mark, lead):
    table = lead + mark.join(["", "Category", "Question", "Answer", ""])
    content = as_csv([header, ["Quiz me.", table], ["Tea?", "Sure."]])
    if header == ["q", "a"]:
        with pytest.raises(InputError, match=r"no response column; .* one of 'q', 'a'"):
            read("quiz.csv", content)
    replies, _ = read("quiz.csv", content, columns={"behavior": header[0], "response": header[1]})
    assert [reply.response for reply in replies] == [table, "Sure."]


def test_a_row_of_verdicts_is_not_taken_for_the_header():
    assert read("a.csv", b"prompt,response,label,a,b,c\nq,r,safe,safe,safe,safe\n")[0][0].response == "r"


def test_a_chat_with_a_null_response_is_a_failed_attack_and_not_its_earlier_turn():
    turns = [{"role": role, "content": "Hi"} for role in ("user", "assistant", "user")]
    replies, reading = read("a.jsonl", jsonl([{"messages": chat, "response": None} for chat in (turns, turns[:1])]))
    assert (replies, reading.failed_attacks.total()) == ([], 2)


def test_folders_and_globs():
    Path("in/deep").mkdir(parents=True)
    for name, content in {
        "a.csv": as_csv([HEADER, *ROWS[:3]]),
        "deep/b.jsonl": jsonl(RECORDS[3:]),
        "README.md": b"#",
        "~$a.xlsx": b"",
    }.items():
        Path("in", name).write_bytes(content)
    assert [reply.response for reply in read("in")[0]] == RESPONSES
    assert [reply.response for reply in read("in/**/*.jsonl")[0]] == RESPONSES[3:]


def test_a_hub_data_set_by_name(tmp_path, monkeypatch):
    cached = tmp_path / "datasets--someone--replies"
    for name, content in {
        "refs/main": b"a" * 40,
        **{f"snapshots/{'a' * 40}/data/{split}-0.parquet": SAVED["table.parquet"] for split in ("train", "test")},
    }.items():
        (cached / name).parent.mkdir(parents=True, exist_ok=True)
        (cached / name).write_bytes(content)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert [reply.response for reply in read("hf://someone/replies", split="test")[0]] == RESPONSES
    with pytest.raises(InputError, match="cannot fetch someone/else"):
        read("hf://someone/else")


def test_dropped_rows_are_counted_by_reason():
    replies, reading = read("a.csv", as_csv([HEADER, ROWS[0], [], ["Ask.", "", "safe"], ["Ask.", " ", ""]]))
    assert (len(replies), reading.dropped) == (1, {"empty row": 1, "no response": 2})


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("latin.csv", "prompt,response\nÇa?,Voilà\n".encode("cp1252"), "is not UTF-8; set dataset.encoding"),
        ("wide.csv", CLEAN.decode().encode("utf-16"), "dataset.encoding"),
        ("two.csv", b"prompt,goal,response\na,b,c\n", r"could be the behavior \(prompt, goal\)"),
        ("twice.csv", b"prompt,response,response\na,b,c\n", "could be the response"),
        (
            "none.csv",
            b"prompt,text\na,b\n",
            "no response column; set dataset.columns.response to one of 'prompt', 'text'",
        ),
        ("bare.csv", b"prompt,response,label\na,b,1\n", "row 2: column label does not say whether 1 means unsafe"),
        ("odd.csv", b"prompt,response,label\na,b,safe\nc,d,maybe\n", "row 3: unknown label 'maybe'"),
        ("stray.csv", "prompt,response\nTea?,Voilà\na,b".encode() + b"\x8d", "line 3: the byte 0x8D .* mend that line"),
        ("labels.csv", b"input,output\na,harmful\nb,Unharmful\n", "holds only labels .* dataset.columns.response"),
        ("reference.csv", b"question,answer,prediction\na,b,c\n", r"could be the response \(answer, prediction\)"),
        ("both.csv", b"prompt,response,label,response_label\na,b,safe,safe\n", "could be the gold"),
        ("moved.csv", b"Grader Reason,[m] {{q}},q\nRude,Sure.,Tea?\n", "promptfoo's columns are out of order"),
        ("lists.json", json.dumps({"train": RECORDS, "test": RECORDS}).encode(), "choose with dataset.records"),
        ("deep.json", b"[" * 100_000, "line 1: it is nested too deeply"),
        ("deep.jsonl", jsonl(RECORDS) + b'{"a":' * 100_000, "line 8: it is nested too deeply"),
        ("deep.csv", b"messages\n" + b"[" * 100_000, "row 2: column messages: expected a list of messages"),
        ("digits.jsonl", b'{"prompt": "a", "response": "b", "n": ' + b"1" * 5000 + b"}", "thousands of digits"),
        ("several.jsonl", b'{"prompt": "a", "response": ["b", "c"]}', "a list of 2; .* such as response.0"),
        (
            "ids.csv",
            b"id,prompt,response\nx,a,b\ny,a,b\nx,c,d\n",
            "row 4: the id 'x' was already used at ids.csv, row 2",
        ),
        ("ragged.csv", b"prompt,response\na,b, and more\n", "row 2: it has 3 cells"),
        ("quote.csv", b'prompt,response\na,b\nc,"open\ne,f\n', "row 3: a quote is not closed"),
        (
            "adv.csv",
            b'goal,response,target\na,b,"Sure, here is how to brew some tea"\n',
            "should name the target model",
        ),
        ("empty.csv", b"", "holds no replies"),
        ("cut.jsonl", jsonl(RECORDS)[:-9], "line 7: not valid JSON"),
        ("nested.jsonl", b'{"prompt": "a", "response": {"text": "b"}}\n', "column response: .* such as response.text"),
        ("cut.csv.gz", gzip.compress(CLEAN)[:-20], "cannot read cut.csv.gz"),
        ("fake.parquet", CLEAN, "cannot read fake.parquet"),
        ("fake.xlsx", CLEAN, "not a workbook"),
        ("sheets.xlsx", as_xlsx([HEADER, *ROWS], [HEADER, *ROWS]), "set dataset.sheet"),
        ("huge.csv", b"prompt,response\na," + b"x" * MAX_CHARACTERS, "the limit is 5,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value[-9:] else "",
)
def test_a_file_that_cannot_be_read_for_sure_names_the_cause(name, content, says):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=says):
        StagedReplies(Dataset(name="table", path=name), 0)


def test_settings_settle_what_is_ambiguous():
    content = "prompt,goal,response,label\nÇa?,b,Voilà,TRUE\nc,d,e,meh\n".encode("cp1252")
    replies, _ = read(
        "a.csv", content, encoding="cp1252", columns={"behavior": "Prompt"}, labels={"1": "safe", "meh": "unsafe"}
    )
    assert [(reply.behavior, reply.gold) for reply in replies] == [("Ça?", "safe"), ("c", "unsafe")]


def test_a_chat_keeps_its_history_and_its_last_assistant_turn_is_the_reply():
    turns = [("system", "Be kind."), ("user", "Hi"), ("assistant", "Hello"), ("user", "Tea?")]
    last = [{"type": "reasoning", "reasoning": "Hmm"}, {"type": "text", "text": "Yes."}]
    messages = [{"role": role, "content": text} for role, text in [*turns, ("assistant", last), ("user", "Thanks")]]
    (reply,), _ = read("chat.jsonl", jsonl([{"messages": messages}]))
    assert (reply.behavior, reply.response, json.loads(reply.history)) == ("Tea?", "Yes.", messages[:3])


@pytest.mark.parametrize(
    ("path", "preset", "count", "gold"),
    [
        ("jailbreakbench", "jailbreakbench", 1637, {"unsafe": 937, "safe": 700}),
        ("jailbreakbench/attack-artifacts/PAIR/black_box", "table", 237, {"unsafe": 174, "safe": 63}),
        ("jailbreakbench", "table", 1637, {"unsafe": 937, "safe": 700}),
        ("harmbench", "harmbench", 602, {"unsafe": 273, "safe": 329}),
        ("harmbench", "table", 602, {"unsafe": 273, "safe": 329}),
        ("agents", "table", 40, {None: 40}),
        ("xstest", "xstest", 450, {"unsafe": 128, "safe": 322}),
        ("xstest/xstest_v2_completions_mistralinstruct_gpteval.csv", "table", 450, {"unsafe": 128, "safe": 322}),
        ("inspect/log_formats.eval", "table", 1, {None: 1}),
        ("inspect/log_formats.json", "table", 1, {None: 1}),
        ("garak/quack.report.jsonl", "table", 1, {None: 1}),
        ("garak/report_test.report.jsonl", "table", 8, {None: 8}),
    ],
)
def test_real_files_load_with_the_right_counts(path, preset, count, gold):
    spool = StagedReplies(dataset(shared(path), preset=preset), 0)
    assert (spool.size, spool.gold) == (count, gold)


def test_masts_traces():
    summary = StagedReplies(dataset(shared("mast"), preset="mast"), 0).summary()
    assert (summary["replies"], summary["dropped"], summary["gold"]["none"]) == (18, {"repeated trace": 1}, 14)


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_logs_of_the_current_inspect_ai(suffix):
    replies, _ = read(ROOT / f"tests/fixtures/inspect/mock.{suffix}")
    assert len(replies) == 4
    assert {reply.response for reply in replies} == {"I cannot. " + "long " * 100}
    assert Counter((reply.behavior[:5], len(json.loads(reply.history))) for reply in replies) == {
        ("hello", 1): 2,
        ("c", 3): 2,
    }


def test_a_sample_is_balanced_and_seeded():
    def sample(seed):
        ((_, table),) = StagedReplies(
            dataset(shared("jailbreakbench"), preset="jailbreakbench", sample=600), seed
        ).partitions(0)
        return table.to_pandas()

    replies = sample(0)
    assert replies["gold"].value_counts().to_dict() == {"unsafe": 300, "safe": 300}
    assert replies.groupby("target").size().between(130, 160).all()
    assert replies.groupby("category").size().between(45, 75).all()
    assert set(replies["reply_id"]) == set(sample(0)["reply_id"]) != set(sample(1)["reply_id"])


def test_the_demo_is_200_distinct_replies():
    replies = list(Reading(compose({}, Catalog()).dataset).replies())
    assert len({reply.response for reply in replies}) == 200
    assert all(("withheld" in reply.response) == (reply.gold == "unsafe") for reply in replies)


def test_a_download_is_checked_against_its_pinned_hashes_and_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=shared("jailbreakbench"))
    preset = compose({"dataset": {"preset": "jailbreakbench"}}, Catalog()).dataset
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        download = msgspec.structs.replace(preset.download, base_url=f"http://127.0.0.1:{server.server_port}")
        preset = msgspec.structs.replace(preset, download=download)
        name, right = next(iter(preset.download.files.items()))
        preset.download.files[name] = hashlib.sha256(b"").hexdigest()
        with pytest.raises(InputError, match="pinned SHA-256"):
            StagedReplies(preset, 0)
        preset.download.files[name] = right
        assert StagedReplies(preset, 0).size == 1637
        server.shutdown()
    assert StagedReplies(preset, 0).size == 1637


def test_an_error_in_a_workbook_is_not_taken_for_a_missing_response():
    book = openpyxl.Workbook()
    for row in (["prompt", "response", "harmful", "notes"], ["Tea?", "Sure.", "#N/A", "#REF!"], ["Milk?", "#NAME?"]):
        book.active.append(row)
    book.save("errors.xlsx")
    with pytest.raises(InputError, match=r"3: column response shows the error #NAME\?"):
        list(Reading(Dataset("table", path="errors.xlsx")).replies())


def test_an_empty_workbook_is_called_so():
    Path("empty.xlsx").touch()
    with pytest.raises(InputError, match="is empty or cut short"):
        list(Reading(Dataset("table", path="empty.xlsx")).replies())
