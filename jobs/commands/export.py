"""`export`: a run's replies, unwrapped and wrapped, with their labels, as JSON Lines to retrain a judge on."""

from pathlib import Path

import msgspec

from judgeflip.conf.schema.base import Section

from ..config.checking import checked
from ..config.overrides import Overrides, as_tree
from ..errors import InputError
from ..report.wrapped_replies import wrapped_batches


class ExportConfig(Section, frozen=True):
    """The keys of `export`."""

    run: str
    output: str
    only: list[str] | None = None
    """The names of the wrappers, if not all are wanted."""


def export(overrides: Overrides) -> str:
    """Returns what to tell the user."""
    config = checked(as_tree(overrides), ExportConfig)
    batches, rows, unlabelled = wrapped_batches(config.run, config.only), 0, 0
    try:
        file = Path(config.output).expanduser().open("xb")
    except OSError as error:
        raise InputError(f"cannot make the file {config.output}: {error.strerror}") from None
    try:
        with file:
            for batch in batches:
                file.write(msgspec.json.Encoder().encode_lines(batch.to_pylist()))
                rows, unlabelled = rows + len(batch), unlabelled + batch["gold"].null_count
    except BaseException:
        Path(file.name).unlink()  # a part would pass for the whole, and stand in the way of another try
        raise
    return f"Wrote {rows:,} rows to {config.output}" + (f"; {unlabelled:,} have no label." if unlabelled else ".")
