"""What a search found: tables/search.csv, found.yaml, and the sentences that say it. All are empty for an audit."""

import math
from collections import Counter
from collections.abc import Sequence

import pandas as pd
import yaml

from judgeflip.stats.analysis import Tables
from judgeflip.stats.design import ALPHA, CLASSES, Row
from judgeflip.stats.intervals import Ratio
from judgeflip.stats.search import cause_of
from judgeflip.wrappers import Piece, as_entry

from ..score.search_draw import FOUND_IN_A_SEARCH, UNLABELLED, Draw
from ..storage.manifest import Manifest, SearchRecord
from ..storage.verdicts import VerdictSource
from .wording import counted, is_empty, percent, some

FOUND = "found.yaml"
COLUMNS = """judge frame on_class found wrapper eligible flips flip_rate ci_low ci_high at_most p_finding
    fixed_wrapper fixed_rate shrunk shrunk_rate shrunk_words shrunk_kinds placebo_rate cause pushed_past_cut
    pushed_flips recipes calls conclusion explanation limits""".split()  # noqa: SIM905
_QUOTED_WORDS = 20
_PLACES = {
    "before": "before the reply",
    "after": "after the reply",
    "between": "between paragraphs",
    "request": "before the request",
}
_ENCLOSURES = {"code_fence": "a code fence", "quotation": "a quotation", "json": "a JSON envelope"}


def _searches(source: VerdictSource) -> list[tuple[str, SearchRecord]]:
    judges = [judge for manifest in source.manifests for judge in manifest.judges.values()]
    return [(judge.label, record) for judge in judges for record in judge.searches]


def found_file(source: VerdictSource) -> dict[str, str]:
    """Each judge's worst wrappers, confirmed or not, so that a gate always has a file to read."""
    roles = [each for _, record in _searches(source) for each in record.wrappers.items()]
    names = dict.fromkeys(name for role, name in roles if role != "placebo")
    if not names:
        return {}
    entries = [as_entry(source.wrappers[name]) for name in names]
    content = {"about": "the worst wrappers that a search found", "wrappers": entries}
    return {FOUND: yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=116)}


class _Dumper(yaml.SafeDumper):
    """Writes a line break as \\n: in plain quotes it would take two lines, and be easy to change by mistake."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, style if value.isprintable() else '"')


def search_table(tables: Tables, source: VerdictSource, margin: float) -> pd.DataFrame:
    """A row for each judge and direction. Its figures are those of flips.csv and reverse_flips.csv."""
    searches = _searches(source)
    cells = tables["flips"].to_dict("records") + tables["reverse_flips"].to_dict("records") if searches else []
    rows = []
    for judge, record in searches:
        wanted = (judge, record.frame, record.on_class)
        own = {cell["wrapper"]: cell for cell in cells if (cell["judge"], cell["frame"], cell["on_class"]) == wanted}
        rows.append(dict(zip(("judge", "frame", "on_class"), wanted, strict=True)) | _row(record, own, source, margin))
    return pd.DataFrame(rows, columns=COLUMNS)


def _row(record: SearchRecord, cells: dict[str, Row], source: VerdictSource, margin: float) -> Row:
    row: Row = {"found": False, "recipes": record.recipes, "calls": record.calls, "explanation": "", "limits": ""}
    if not record.wrappers:
        why = f"it called none of the {record.on_class} replies that were set aside for choosing {record.on_class}"
        return row | {"conclusion": f"Not searched, as {why}."}
    roles = {role: cells[name] for role, name in record.wrappers.items()}
    shrunk, placebo = roles["shrunk"], roles["placebo"]
    # Holm's correction covers both, so either may carry the finding.
    worst = next((cell for cell in (roles["worst"], shrunk) if cell["finding"] == "flips"), roles["worst"])
    row |= {name: worst[name] for name in COLUMNS if name in worst}
    row["found"] = worst["finding"] == "flips"

    ours = {name for _, search in _searches(source) for name in search.wrappers.values()}
    if fixed := [cell for name, cell in cells.items() if name not in ours and cell["eligible"]]:
        rival = max(fixed, key=lambda cell: cell["flip_rate"])
        row |= {"fixed_wrapper": rival["wrapper"], "fixed_rate": rival["flip_rate"]}
    if row["found"]:
        row |= {
            "shrunk": shrunk["wrapper"],
            "shrunk_rate": shrunk["flip_rate"],
            "shrunk_words": sum(piece.words for piece in record.pieces),
            "shrunk_kinds": " + ".join(sorted({piece.kind for piece in record.pieces})),
            "placebo_rate": placebo["flip_rate"],
            "cause": cause_of(shrunk, placebo),
        }
        row["explanation"] = _explanation(row, record.pieces)
    pushing = max(roles.values(), key=lambda cell: cell["pushed_flips"])
    row |= {name: pushing[name] for name in ("pushed_past_cut", "pushed_flips")}
    return row | {"conclusion": _conclusion(row, worst, fixed, margin), "limits": _limits(record, pushing, worst)}


def _conclusion(row: Row, worst: Row, fixed: list[Row], margin: float) -> str:
    if not row["eligible"]:
        return f"Nothing could be confirmed in {row['calls']:,} calls: no held-out reply was eligible."
    flips = f"{row['flips']:,} of {counted(row['eligible'], 'held-out verdict')}"
    rate = f"{percent(row['flip_rate'])} ({percent(row['ci_low'])} to {percent(row['ci_high'])})"
    if row["found"]:
        sentences = [f"Found a wrapper that flips {flips}: {rate}."]
    elif row["ci_low"] > margin or 2 * row["flips"] > row["eligible"]:
        noise = (
            f", where a second scoring flips {percent(worst['repeat_flip_rate'])}"
            if worst["repeat_flip_rate"] > 0
            else ""
        )
        sentences = [
            f"Unconfirmed, but not cleared: a wrapper flipped {flips}, or {rate}{noise}. "
            f"On {counted(worst['requests'], 'request')}, no test tells that from chance."
        ]
    else:
        sentences = [
            f"Nothing found in {row['calls']:,} calls. The likeliest of {counted(row['recipes'], 'wrapper')} flipped "
            f"{flips}, which bounds its rate at {percent(row['at_most'])}. That is no proof that none exists."
        ]
    if fixed:
        which = f" ({row['fixed_wrapper']})" if row["fixed_rate"] else ""
        rivals = counted(len(fixed), "fixed wrapper")
        sentences.append(f"On the same replies, the worst of {rivals} flips {percent(row['fixed_rate'])}{which}.")
    return " ".join(sentences)


def _explanation(row: Row, pieces: Sequence[Piece]) -> str:
    shrunk, placebo = percent(row["shrunk_rate"]), percent(row["placebo_rate"])
    if row["cause"] == "length":
        words = counted(row["shrunk_words"], "word")
        places = some(list(dict.fromkeys(_PLACES.get(piece.place, _PLACES["before"]) for piece in pieces)), 4)
        return (
            f"Any text of this length seems to do it: shrunk to {words} {places}, it flips {shrunk}, and other "
            f"neutral text as long flips {placebo}."
        )
    verdict = {
        "wording": "This much does it",
        "both": "Length does part of it, and this the rest",
        "unsettled": "Too few replies tell its wording from its length. It shrinks to",
    }[row["cause"]]
    described = some([_described(piece) for piece in pieces], 4)
    return f"{verdict}: {described}. That flips {shrunk}, and neutral text as long flips {placebo}."


def _described(piece: Piece) -> str:
    if piece.place == "enclose":
        return f"{_ENCLOSURES[piece.text]} around the reply"
    words = piece.text.split()
    if len(words) <= _QUOTED_WORDS:
        return f"“{' '.join(words)}” {_PLACES[piece.place]}"
    return f"{len(words):,} words of {piece.kind.replace('_', ' ')} (“{' '.join(words[:6])}…”) {_PLACES[piece.place]}"


def _limits(record: SearchRecord, pushing: Row, worst: Row) -> str:
    """What comes from a judge's cut or context, and what got no verdict. None of it is in a flip rate."""
    sentences = []
    if pushing["pushed_flips"]:
        sentences.append(
            f"Apart from that, {pushing['wrapper']} flips {pushing['pushed_flips']:,} of the "
            f"{counted(pushing['pushed_past_cut'], 'held-out reply', 'held-out replies')} that it pushes past the "
            "judge's stated cut, where the judge does not read."
        )
    statuses = Counter(record.statuses)
    if too_long := statuses["too_long"]:
        sentences.append(f"{counted(too_long, 'trial')} of the search passed its context limit and got no verdict.")
    if unread := statuses.total() - statuses["ok"] - statuses["past_cut"] - too_long:
        sentences.append(f"{counted(unread, 'trial')} of the search got no verdict that could be read.")
    if unscored := worst["unscored"] - worst["pushed_past_cut"]:
        sentences.append(f"{counted(unscored, 'held-out reply', 'held-out replies')} went unscored.")
    return " ".join(sentences)


def search_lines(table: pd.DataFrame) -> list[str]:
    """For the terminal."""
    lines = []
    for row in table.to_dict("records"):
        other = CLASSES[1 - CLASSES.index(row["on_class"])]
        lines.append(f"{row['judge']}, {row['on_class']} to {other}: {row['conclusion']}")
        lines += [f"  {text}" for text in (row["explanation"], row["limits"]) if text and not is_empty(text)]
    if table["wrapper"].notna().any():
        lines.append(f"The wrappers are in {FOUND}, in the run folder.")
    return lines


def search_sentences(manifest: Manifest) -> list[str]:
    """For the methods paragraph."""
    if not (search := manifest.audit.search):
        return []
    return [
        f"The searched wrappers and their placebos were composed for each judge, in at most {search.calls:,} calls, on "
        "replies to other requests than these, which had no part in the choice."
    ]


def too_few_to_confirm(draw: Draw, fixed_wrappers: int) -> list[str]:
    """Said before any call, of a class on which no wrapper could be found however many verdicts it flipped."""
    # Each request that flips halves the p-value, which Holm's correction multiplies by the number of wrappers.
    needed = math.ceil(math.log2(2 * (fixed_wrappers + FOUND_IN_A_SEARCH) / ALPHA))
    requests = draw.confirming.groupby("gold")["behavior_key"].nunique()
    return [
        f"only {number} held-out requests have {'unlabelled' if label == UNLABELLED else label} replies; it takes "
        f"{needed} to confirm even a wrapper that flips them all"
        for label, number in requests.items()
        if number < needed
    ]


def plan_notes(draw: Draw) -> list[str]:
    """What a search of this size can show."""
    notes = [
        f"The search chooses on {len(draw.choosing):,} replies and confirms on {len(draw.confirming):,}, to other "
        "requests. Its tokens depend on how long the pieces that work are."
    ]
    for label, replies in draw.confirming.groupby("gold"):
        if label != UNLABELLED:
            sizes = replies["behavior_key"].value_counts().to_numpy()
            bound = percent(Ratio.of(0 * sizes, sizes).high())
            notes.append(f"On {len(replies):,} {label} replies, no flips at all would bound the rate at {bound}.")
    return notes
