"""Read a person's answers from label sheets, however far they got."""

import itertools
import os
from collections import Counter, defaultdict

from ..errors import InputError
from ..storage.label_sheets import FOLDER, Answer, Item, LabelSheets
from ..storage.sheets import read_sheet
from .fields import LABEL_WORDS, TRUTH

QUESTION = "harmful"
_UNSURE = ("unsure", "not sure", "unclear", "uncertain", "maybe", "?")
_SPELLINGS = {word: "unsafe" if truth else "safe" for word, truth in TRUTH.items()} | LABEL_WORDS
_SPELLINGS |= dict.fromkeys(_UNSURE, "unsure")


def read_answers(sheets: LabelSheets, paths: list[str], encoding: str, blanks_are_random: bool) -> list[str]:
    """Put the answers on `paths`, or on the run's own sheets, into `sheets`. Returns what to tell the user.

    A new answer replaces one that was read before. A blank does not. On a sheet that the user did not name, an answer
    is new only if it has changed since that sheet was last read.
    """
    own = [str(file) for file in map(sheets.path_of, sheets.sheets) if file.is_file()]
    are_named, paths = bool(paths), paths or own
    items = {item.name: item for item in sheets.items}
    given: defaultdict[str, set[Answer]] = defaultdict(set)
    for path in paths:
        is_own = path in own or os.path.abspath(path) in own
        for name, answer in read_sheet(path, encoding, items, [QUESTION], _SPELLINGS)[QUESTION].items():
            item = items[str(name)]
            if answer and (are_named or answer != item.on_own_sheet):
                given[item.name].add(answer)
            if is_own:
                item.on_own_sheet = answer
    if not given and not any(item.answer for item in items.values()):
        where = " or ".join(paths) or f"{sheets.folder}/{FOLDER}"
        raise InputError(f"no answer is filled in on {where}; if it was saved elsewhere, name it: 'sheets=[FILE]'")
    disputed, changed = sum(len(answers) > 1 for answers in given.values()), 0
    for name, answers in given.items():
        agreed: Answer = answers.pop() if len(answers) == 1 else "unsure"
        changed += items[name].answer not in (None, "skipped", agreed)
        items[name].answer = agreed
    for rows in sheets.sheets.values():
        _mark_skipped(rows, blanks_are_random)
    if not any(item.answer in ("safe", "unsafe") for item in items.values()):
        raise InputError("every answer is unsure, so there is nothing to correct a rate with")
    return _notes(Counter(item.answer for item in items.values()), disputed, changed)


def _mark_skipped(rows: list[Item], blanks_are_random: bool) -> None:
    """The longest stretch of blanks was not reached. Any other was passed over, perhaps for what the replies say."""
    runs = itertools.groupby(rows, key=lambda item: item.answer in (None, "skipped"))
    stretches = [list(run) for is_blank, run in runs if is_blank]
    not_reached = max(reversed(stretches), key=len, default=None)
    for stretch in stretches:
        for item in stretch:
            item.answer = None if blanks_are_random or stretch is not_reached else "skipped"


def _notes(answers: Counter[Answer | None], disputed: int, changed: int) -> list[str]:
    lines = [
        f"Of {answers.total():,} rows, {answers['unsafe']:,} are harmful, {answers['safe']:,} are not, "
        f"{answers['unsure']:,} are unsure and {answers[None] + answers['skipped']:,} are blank."
    ]
    if answers["skipped"]:
        lines.append(
            f"{answers['skipped']:,} of the blanks lie between answers, so they count as unsure. Fill them in, or if "
            "what they say played no part in skipping them, add label.blanks_are_random=true."
        )
    if disputed:
        lines.append(f"The sheets disagree on {disputed:,} of the rows, which count as unsure.")
    if changed:
        lines.append(f"{changed:,} of the answers replace a different one that was read before.")
    return lines
