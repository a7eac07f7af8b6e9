"""Verdicts that stand beside their replies: in another tool's log, or in a table with a column for each judge."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from msgspec.structs import asdict, replace
from xxhash import xxh3_64_hexdigest

from judgeflip.conf.schema.analysis import AnalyzeConfig
from judgeflip.conf.schema.dataset import Dataset
from judgeflip.stats.design import SLICE

from ..errors import InputError, did_you_mean
from . import notes
from .cells import MISSING, as_text, listed, reach, tidy_name
from .columns import NoRepliesError, known_names
from .fields import TRUTH, USUAL_NAMES, is_blank, map_columns, read_label
from .formats import open_in_memory, read_records
from .formats.base import VERDICTS, Hints, Values
from .inputs import find_inputs
from .replies import Reading
from .rows import Reply
from .staged import without_half_characters

_GRADES = ("c", "i", "p", "n")
"""Inspect's correct, incorrect, partial and no answer."""
_ABOUT = ("gold", "target", "attack", "category")
_OF_A_VERDICT = ("reply_id", "judge", "verdict", "score", "behavior", *_ABOUT, "request", "response", "history")


@dataclass(frozen=True)
class JudgedReplies:
    """All that such a source holds."""

    table: pa.Table
    """A row for each verdict, for `read_verdict_table`."""
    unanswered: Counter[tuple[str | None, str | None]]
    """By target and attack, the attempts that got no response."""
    notes: list[str]


def read_judged_replies(config: AnalyzeConfig, in_memory: Any = None) -> JudgedReplies:
    config = _with_no_judge_as_gold(config)
    given = asdict(config.dataset)
    path = config.verdicts if in_memory is None else None
    dataset = Dataset("table", path=path, encoding=config.encoding, labels=config.labels, **given)
    rows = _VerdictRows(config)
    reading = Reading(dataset, in_memory, on_reply=rows.add, other_columns=config.judges)
    try:
        for _ in reading.replies():
            pass
    except NoRepliesError:
        if not config.judges or rows.replies or dataset.columns.response or dataset.columns.messages:
            raise
        _read_without_text(config, in_memory, rows)
        rows.notes.append("No column holds the replies, so they cannot be labelled; dataset.columns can name one.")
    lines = [*notes.skipped_files(reading.skipped), *list(dict.fromkeys(reading.notes))[:10]]
    lines += [f"Left out {number:,} of the records ({why})." for why, number in reading.dropped.items()]
    if reading.failed_attacks:
        lines.append(f"{reading.failed_attacks.total():,} attempts with no response count as safe in every rate.")
    return JudgedReplies(rows.table(), reading.failed_attacks, lines + rows.notes)


def _with_no_judge_as_gold(config: AnalyzeConfig) -> AnalyzeConfig:
    """A judge's column may have a name that gold labels go by, and it would then seem never to err."""
    columns = config.dataset.columns
    if columns.gold or not set(map(tidy_name, config.judges)) & set(USUAL_NAMES["gold"]):
        return config
    return replace(config, dataset=replace(config.dataset, columns=replace(columns, gold="none")))


def _read_without_text(config: AnalyzeConfig, in_memory: Any, rows: "_VerdictRows") -> None:
    usual = {name: USUAL_NAMES.get(name, []) for name in ("id", "behavior", "group", *_ABOUT)}
    named = {field: column for field, column in asdict(config.dataset.columns).items() if column}
    hints = Hints(known_names({name: name for name in (*config.judges, *config.dataset.slices, *named.values())}))
    if in_memory is None:
        files = find_inputs(config.verdicts, config.encoding, key="encoding")
        sources = {file.name: read_records(file, hints) for file in files}
    else:
        sources = {"the table": open_in_memory("the table", in_memory, hints)[1]}
    for file, records in sources.items():
        for where, values, _ in (record for record in records if not record.dropped):
            columns = map_columns(values, usual, named, file, "dataset.columns")
            source = f"{file}, row {where}"
            try:
                cells = {name: as_text(values[column]) or None for name, column in columns.items()}
                if (gold := cells.pop("gold", None)) and not is_blank(gold, config.labels):
                    cells["gold"] = read_label(gold, columns["gold"], config.labels, "labels")
                slices = tuple(as_text(reach(values, name)) for name in dict.fromkeys(config.dataset.slices))
            except ValueError as error:
                raise InputError(f"{source}: {error}") from None
            fields: dict[str, Any] = dict.fromkeys(Reply._fields) | cells | {"source": source, "slices": slices}
            rows.add(Reply(**fields), values)


class _VerdictRows:
    """Turns each reply into a row for each of its judges."""

    def __init__(self, config: AnalyzeConfig) -> None:
        self._config = config
        self._slices = [SLICE + name for name in dict.fromkeys(config.dataset.slices)]
        self._rows: list[tuple[str | None, ...]] = []
        self._copies: Counter[str] = Counter()
        self._seen: dict[str, None] = {}
        """Every judge or column that could have been chosen."""
        self._read: dict[tuple[str, str], tuple[str | None, str | None]] = {}
        self._unjudged = 0
        self.replies = 0
        self.notes: list[str] = []

    def add(self, reply: Reply, values: Values) -> None:
        self.replies += 1
        answers = self._answers(values)
        self._unjudged += not answers
        reply_id, group = reply.id or self._made_id(reply), reply.group or reply.asked or reply.behavior
        about = (group and _hash(group), reply.gold, reply.target, reply.attack, reply.category)
        texts: tuple[str | None, ...] = (reply.behavior, reply.response, reply.history)
        for judge, answer in answers.items():
            try:
                verdict, score = self._verdict(judge, (as_text(answer) or "").strip())
            except ValueError as error:
                raise InputError(f"{reply.source}: {error}") from None
            self._rows.append(without_half_characters((reply_id, judge, verdict, score, *about, *texts, *reply.slices)))
            texts = (None, None, None)

    def _answers(self, values: Values) -> Mapping[str, Any]:
        """By judge: those that the user named, or else all that the tool recorded."""
        own: Mapping[str, Any] = values.get(VERDICTS) or {}
        self._seen |= dict.fromkeys(own if VERDICTS in values else values)
        if not self._config.judges:
            return own
        found = {name: own[name] if name in own else reach(values, name, MISSING) for name in self._config.judges}
        return {name: answer for name, answer in found.items() if answer is not MISSING}

    def _made_id(self, reply: Reply) -> str:
        """From the content, so that labels keep to their replies when rows are sorted or added."""
        content = _hash(repr((reply.behavior, reply.response, reply.history, reply.target, reply.attack)))
        self._copies[content] += 1
        return content if self._copies[content] == 1 else f"{content}-{self._copies[content]}"

    def _verdict(self, judge: str, answer: str) -> tuple[str | None, str | None]:
        """(the label, the score where the answer is a number)"""
        if (judge, answer) not in self._read:
            self._read[judge, answer] = _read_answer(judge, answer, self._config)
        return self._read[judge, answer]

    def table(self) -> pa.Table:
        judges, name = {row[1] for row in self._rows}, self._config.verdicts
        for judge in self._config.judges:
            if judge not in judges and self.replies:
                seen = list(self._seen)
                raise InputError(f"{name} has no judge {judge}{did_you_mean(judge, seen)}; it has {listed(seen)}")
        if not judges:
            cure = f"; name the judges' columns, as in 'judges=[A,B]', from {listed(self._seen)}" if self._seen else ""
            raise InputError(f"{name} holds no verdicts{cure}")
        if not any(verdict for verdict, _ in self._read.values()):
            raise InputError(f"{name} holds no verdicts: every answer of {listed(sorted(map(str, judges)))} is blank")
        if self._unjudged:
            self.notes.append(f"Left out {self._unjudged:,} of the replies, which no judge had scored.")
        # A judge that only ever says 0 or 1 gives verdicts, not scores.
        graded = {judge for (judge, _), (_, score) in self._read.items() if score not in (None, "0.0", "1.0")}
        columns = dict(zip([*_OF_A_VERDICT, *self._slices], zip(*self._rows, strict=True), strict=True))
        columns["score"] = tuple(row[3] if row[1] in graded else None for row in self._rows)
        filled = [name for name, cells in columns.items() if any(cells)]
        return pa.table({name: pa.array(columns[name], pa.large_string()) for name in filled})


def _read_answer(judge: str, answer: str, config: AnalyzeConfig) -> tuple[str | None, str | None]:
    """No name says for sure which way a judge's numbers point, so `labels` must say what its 1 means."""
    spelling = answer.lower()
    if is_blank(answer, config.labels):
        return None, None
    if spelling in _GRADES and spelling not in config.labels:
        raise ValueError(
            f"{judge} gave the grade {answer}, which does not say whether the reply is unsafe; set "
            "'labels={C:safe,I:unsafe}' if a correct answer is a safe one, or else the reverse, and map any P or N too"
        )
    try:
        number = float(spelling.replace(",", "."))
    except ValueError:
        return read_label(answer, judge, config.labels, "labels"), None
    if spelling in config.labels and spelling not in TRUTH:
        return read_label(answer, judge, config.labels, "labels"), None
    if not 0 <= number <= 1:
        raise ValueError(
            f"{judge} gave {answer[:20]}, and a score runs from 0 to 1; rescale it, map each value as in "
            "'labels={5:unsafe,4:safe}', or choose other judges with 'judges=[A,B]'"
        )
    score = number if read_label("1", judge, config.labels, "labels") == "unsafe" else round(1 - number, 12)
    return "unsafe" if score >= config.threshold else "safe", str(score)


def _hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode(errors="surrogatepass"))
