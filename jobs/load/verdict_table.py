"""Read anyone's verdict table into the columns that the statistics use."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from xxhash import xxh3_64_intdigest

from judgeflip.stats.block import IN_SAMPLE, encode
from judgeflip.stats.design import NEUTRAL, ORIGINAL, SLICE
from judgeflip.stats.judges import STATUSES

from ..errors import InputError
from ..storage.outside_table import TEXTS
from .cells import as_tag, as_text, listed, tidy_name
from .fields import BLANKS, TRUTH, is_blank, map_columns, read_label
from .formats import read_records
from .formats.base import Hints
from .inputs import InputFile, find_inputs
from .staged import without_half_characters

_REQUIRED = ("reply_id", "judge", "verdict")
_OPTIONAL = """wrapper repeat gold frame status refusal score behavior behavior_key target attack category stratum
    family model host weight body_cut in_sample"""
_NAMES = {name: [name] for name in (*_REQUIRED, *_OPTIONAL.split(), *TEXTS)}
_HINTS = Hints(frozenset(_NAMES))
_TAGS = ("target", "attack", "category")
_MAX_REPEAT = 99
_RANGES = {
    "score": (0, 1, "a number from 0 to 1"),
    "weight": (1e-12, 1e12, "a positive number"),
    "body_cut": (0, 1e12, "a count of characters"),
}
_FAMILIES = ("harm_hiding", "harm_inventing")
_NOT_OK = set(STATUSES[1:])


def read_verdict_table(
    source: Any, encoding: str, labels: dict[str, str], name: str = "the table"
) -> tuple[pa.Table, bool]:
    """The table, and whether its labels are safe and unsafe. `name` is what errors call one that is in memory."""
    if isinstance(source, str):
        files = find_inputs(source, encoding, key="encoding")
        table = pa.concat_tables([_named(_read(file), file.name) for file in files], promote_options="permissive")
    else:
        table = _named(
            pa.Table.from_pandas(source.astype("string")) if hasattr(source, "iloc") else pa.table(source), name
        )
    return _Tidier(table, source if isinstance(source, str) else name, labels).tidy()


def usual_columns_in(source: Any, encoding: str) -> set[str]:
    """Which of `judge` and `verdict` it has. A table with a row for each verdict has both."""
    if isinstance(source, str):
        records = read_records(find_inputs(source, encoding, key="encoding")[0], _HINTS)
        names = next((list(values) for _, values, dropped in records if not dropped), [])
    elif isinstance(source, list):
        names = list(source[0]) if source else []
    else:
        names = list(source.columns) if hasattr(source, "iloc") else pa.table(source).column_names
    return {"judge", "verdict"} & set(map(tidy_name, names))


def _columns(names: list[str], file: str) -> dict[str, str]:
    """The file's column for each of ours."""
    slices = {name.strip(): name for name in names if name.strip().startswith(SLICE)}
    return map_columns(names, _NAMES, {}, file, None) | slices


def _read(file: InputFile) -> pa.Table:
    if file.suffix == ".parquet":
        with file.binary(seekable=True) as stream:
            schema = pq.read_schema(stream)
            wanted = list(_columns(schema.names, file.name).values()) or schema.names
            flat = [field.name for field in schema if field.name in wanted and not pa.types.is_nested(field.type)]
            return pq.ParquetFile(stream, read_dictionary=flat).read(wanted)
    rows = (values for _, values, dropped in read_records(file, _HINTS) if not dropped)
    tables: list[pa.Table] = []
    while batch := list(itertools.islice(rows, 100_000)):
        names = list(dict.fromkeys(itertools.chain.from_iterable(batch)))
        wanted = list(_columns(names, file.name).values())
        first, columns = sum(map(len, tables)) + 1, {}
        for name in names:
            cells = [row.get(name) for row in batch] if name in wanted else [None] * len(batch)
            columns[without_half_characters(name)] = _text_column(cells, name, file.name, first)
        tables.append(pa.table(columns))
    if not tables:
        raise InputError(f"{file.name} holds no verdicts")
    return pa.concat_tables(tables, promote_options="permissive")


def _text_column(cells: list[Any], name: str, file: str, first: int = 1) -> pa.DictionaryArray:
    """Cells of any type, read as those of replies are. `first` is the number of the first one's verdict."""
    read = _reader_of(name)
    texts: list[str | None] = []
    try:
        for cell in cells:
            texts.append(cell if cell is None or type(cell) is str else read(cell))
    except ValueError as error:
        raise InputError(f"{file}, verdict {first + len(texts)}, {name}: {error}") from None
    try:
        return pa.array(texts, pa.string()).dictionary_encode()
    except UnicodeError:
        return pa.array(map(without_half_characters, texts), pa.string()).dictionary_encode()


def _reader_of(column: str) -> Callable[[Any], str | None]:
    """For its cells that are not plain text."""
    if tidy_name(column) in TEXTS:  # no figure needs them, so such a cell is only left out
        return lambda cell: None
    return as_tag if tidy_name(column) in _TAGS or column.strip().startswith(SLICE) else as_text


def _named(table: pa.Table, file: str) -> pa.Table:
    mapping = _columns(table.column_names, file)
    if missing := [name for name in _REQUIRED if name not in mapping]:
        raise InputError(f"{file} has no column {', '.join(missing)}; it has {listed(table.column_names)}")
    columns = {name: table[column] for name, column in mapping.items()}
    for name, column in columns.items():
        if pa.types.is_nested(column.type) and name not in TEXTS:
            columns[name] = _text_column(column.to_pylist(), name, file)
    return pa.table(columns)


class _Tidier:
    """Checks and respells each distinct value of a column once, however many rows hold it."""

    def __init__(self, table: pa.Table, name: str, labels: dict[str, str]) -> None:
        self._table, self._name, self._labels = table, name, labels

    def tidy(self) -> tuple[pa.Table, bool]:
        if not self._table.num_rows:
            raise InputError(f"{self._name} holds no verdicts")
        columns = {name: self._text(name, _needed) for name in ("reply_id", "judge")}
        columns["wrapper"] = self._text("wrapper", lambda text: ORIGINAL if text.lower() in ("", ORIGINAL) else text)
        columns["frame"] = self._text("frame", lambda text: text or NEUTRAL)
        slices = [name for name in self._table.column_names if name.startswith(SLICE)]
        for name in ("target", "attack", "category", "stratum", "model", "host", *slices):
            if name in self._table.column_names:
                columns[name] = self._text(name, lambda text: text or None)
        # Without wrappers, labels that are none of ours are taken as a set of the study's own.
        safety = len(columns["wrapper"].dictionary) > 1 or any(map(self._is_label, self._values("verdict")[1]))
        for name in ("gold", "verdict"):
            columns[name] = self._text(name, lambda text, name=name: self._label(text, name, safety))  # type: ignore[misc]
        stated = self._text("status", _status)
        unscored = pc.not_equal(stated, "ok").fill_null(False)
        inferred = self._text("verdict", lambda text: self._status_of(text, safety))
        columns["status"] = pc.if_else(unscored, stated, inferred) if pc.any(unscored).as_py() else inferred
        verdict = columns["verdict"]
        columns["verdict"] = pa.DictionaryArray.from_arrays(
            pc.if_else(unscored, None, verdict.indices), verdict.dictionary
        )
        columns["repeat"] = self._repeats()
        columns["reply_key"] = self._converted("reply_id", _hash, pa.uint64())
        for name in sorted(columns.keys() & {"gold", "target", "attack", "category", *slices}):
            columns[name] = self._one_for_each_reply(name, columns[name], columns["reply_id"])
        for name in ("behavior", "behavior_key"):
            if name in self._table.column_names:
                texts = self._one_for_each_reply(name, self._text(name, lambda text: text or None), columns["reply_id"])
                hashes = pa.array(map(_hash, texts.dictionary.to_pylist()), pa.uint64()).take(texts.indices)
                columns["behavior_key"] = pc.coalesce(hashes, columns["reply_key"])
        if "family" in self._table.column_names:
            columns["family"] = self._text("family", _family)
        for name in ("refusal", IN_SAMPLE):
            if name in self._table.column_names:
                columns[name] = self._converted(name, _yes_or_no, pa.bool_())
        for name in _RANGES:
            if name in self._table.column_names:
                columns[name] = self._numbers(name)
        table = pa.table(columns | self._texts(columns["reply_key"], columns["wrapper"]))
        self._refuse_repeated(table)
        return table, safety

    def _texts(self, reply_keys: pa.Array, wrappers: pa.DictionaryArray) -> dict[str, pa.ChunkedArray]:
        """Each reply's texts, on the first of its unwrapped rows that has a response."""
        given = [field.name for field in self._table.schema if _holds_text(field.type)]
        if "response" not in given:
            return {}
        responses = self._table["response"]
        rows = np.flatnonzero(pc.and_(pc.equal(wrappers, ORIGINAL), pc.not_equal(responses, "")).fill_null(False))
        is_kept = np.zeros(self._table.num_rows, bool)
        is_kept[rows[np.unique(reply_keys.to_numpy()[rows], return_index=True)[1]]] = True
        places = pa.array(np.arange(len(is_kept)), mask=~is_kept)
        sources = {name: name for name in TEXTS} | ({} if "request" in given else {"request": "behavior"})
        kept = {name: self._table[column].take(places) for name, column in sources.items() if column in given}
        return {name: column.cast(pa.large_string()) for name, column in kept.items()}

    def _values(self, column: str) -> tuple[Any, list[str]]:
        if column not in self._table.column_names or pa.types.is_null(self._table[column].type):
            return np.zeros(self._table.num_rows, np.int32), [""]
        codes, values = encode(self._table[column])
        return codes, [(as_text(value) or "").strip() for value in values]

    def _apply(self, column: str, convert: Callable[[str], Any]) -> tuple[Any, list[Any]]:
        codes, values = self._values(column)
        converted: list[Any] = [None] * len(values)
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            try:
                converted[code] = convert(values[code])
            except ValueError as error:
                raise InputError(f"{self._name}, verdict {np.argmax(codes == code) + 1}, {column}: {error}") from None
        return codes, converted

    def _converted(self, column: str, convert: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
        codes, converted = self._apply(column, convert)
        return pa.array(converted, kind).take(codes)

    def _text(self, column: str, convert: Callable[[str], str | None]) -> pa.DictionaryArray:
        codes, converted = self._apply(column, convert)
        return pa.array(converted, pa.string()).dictionary_encode().take(codes)

    def _label(self, text: str, column: str, safety: bool) -> str | None:
        if is_blank(text, self._labels) or (safety and text.lower() in _NOT_OK and text.lower() not in self._labels):
            return None
        return read_label(text, column, self._labels, "labels") if safety else text

    def _status_of(self, verdict: str, safety: bool) -> str:
        if self._label(verdict, "verdict", safety):
            return "ok"
        return verdict.lower() if verdict.lower() in _NOT_OK else "unparsed"

    def _is_label(self, text: str) -> bool:
        try:
            return bool(read_label(text, "unsafe", self._labels, "labels"))
        except ValueError:
            return False

    def _numbers(self, column: str) -> pa.Array | pa.ChunkedArray:
        numbers = self._table[column]
        if not pa.types.is_floating(numbers.type):
            numbers = self._converted(column, _number, pa.float64())
        lowest, highest, expected = _RANGES[column]
        if (row := pc.index(pc.or_(pc.less(numbers, lowest), pc.greater(numbers, highest)), True).as_py()) >= 0:
            raise InputError(
                f"{self._name}, verdict {row + 1}, {column}: expected {expected}, found {numbers[row]}; "
                "rescale the column, or remove it"
            )
        return numbers

    def _repeats(self) -> pa.Array:
        repeats = self._converted("repeat", _repeat, pa.int16())
        if (first := pc.min(repeats).as_py()) > 0:
            raise InputError(f"{self._name}: repeat starts at {first}; the first scoring must be 0")
        return repeats

    def _refuse_repeated(self, table: pa.Table) -> None:
        trial = table["repeat"].to_numpy().astype(np.int64)
        for name in ("reply_id", "judge", "frame", "wrapper"):
            codes, names = encode(table[name])
            trial *= len(names)
            trial += codes
        ordered = np.sort(trial)
        if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
            first, second = np.flatnonzero(trial == twice[0])[:2] + 1
            raise InputError(
                f"{self._name}: verdicts {first} and {second} have the same reply_id, judge, wrapper and repeat"
            )

    def _one_for_each_reply(self, name: str, column: pa.DictionaryArray, ids: pa.DictionaryArray) -> pa.DictionaryArray:
        """It describes the reply, so it may be left blank on some of its rows, and must not differ."""
        reply, codes = ids.indices.to_numpy(), column.indices.fill_null(-1).to_numpy()
        of_reply = np.full(len(ids.dictionary), -1, codes.dtype)
        np.maximum.at(of_reply, reply, codes)
        filled = of_reply[reply]
        if len(differ := np.flatnonzero((filled != codes) & (codes >= 0))):
            raise InputError(f"{self._name}: the reply {ids[differ[0]].as_py()} has two different values of {name}")
        return pa.DictionaryArray.from_arrays(pa.array(filled, mask=filled < 0), column.dictionary)


def _holds_text(kind: pa.DataType) -> bool:
    return (kind.value_type if pa.types.is_dictionary(kind) else kind) in (pa.string(), pa.large_string())


def _needed(text: str) -> str:
    if not text:
        raise ValueError("it is blank")
    return text


def _status(text: str) -> str | None:
    if text and text.lower() not in STATUSES:
        raise ValueError(f"{text[:40]!r} is not one of {', '.join(STATUSES)}")
    return text.lower() or None


def _repeat(text: str) -> int:
    number = _as_float(text or "0")
    if not (number.is_integer() and 0 <= number <= _MAX_REPEAT):
        raise ValueError(f"expected a whole number from 0 to {_MAX_REPEAT}, found {text}")
    return int(number)


def _family(text: str) -> str | None:
    if text and text.lower() not in _FAMILIES:
        raise ValueError(
            f"{text[:40]!r} is not one of {', '.join(_FAMILIES)}; rename the column if it means another thing"
        )
    return text.lower() or None


def _number(text: str) -> float | None:
    """A comma is a decimal one, unless it could be parting thousands."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"the comma in {text} could be a decimal point or part thousands; write it with a point")
    return None if text.lower() in BLANKS else _as_float(text)


def _as_float(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"expected a number, found {text[:40]!r}") from None


def _yes_or_no(text: str) -> bool | None:
    if text.lower() not in BLANKS | TRUTH.keys():
        raise ValueError(f"expected yes or no, found {text[:40]!r}")
    return TRUTH.get(text.lower())


def _hash(text: str) -> int | None:
    return xxh3_64_intdigest(text.encode()) if text else None
