"""For a paper: tables of rates by target, reported and corrected, and the paragraph that states the result."""

from judgeflip.stats.analysis import Tables
from judgeflip.stats.design import Design, Row

from . import latex
from .paper import as_markdown
from .rate_wording import by_judge, is_corrected, judge_in_words, on_sampling, rate_caveats, statements
from .wording import is_empty


def rate_files(tables: Tables, design: Design) -> dict[str, str]:
    """By their paths in the run folder. The first judge, or the panel, is in rates.tex, and any others follow it."""
    corrected = is_corrected(tables)
    written = [
        _table(judge, rows, design, corrected, f"rates-{number}-{judge}" if number > 1 else "rates")
        for number, (judge, rows) in enumerate(by_judge(tables).items(), 1)
    ]
    paragraphs = [*statements(tables, design), *rate_caveats(tables, design)] if corrected else []
    files = {
        "paper/rates.tex": "".join(written[:1]),
        "paper/rates_by_judge.tex": "\n".join(written[1:]),
        "paper/rates.md": "\n".join(f"{as_markdown(paragraph)}\n" for paragraph in paragraphs),
    }
    return {name: text for name, text in files.items() if text}


def _table(judge: str, rows: list[Row], design: Design, corrected: bool, label: str) -> str:
    *targets, total = rows
    caption = f"{design.rate_name.capitalize()} (%){' by target' if targets else ''}, as reported by "
    caption += judge_in_words(judge)
    if corrected:
        caption += f" and as corrected with {total['labels']:,} randomly drawn labels, with 95% intervals."
    else:
        caption += ", with 95% intervals that leave out the judge's errors."
    if total["unanswered"]:
        caption += f" Another {total['unanswered']:,} attempts got no response, and count as safe."
    if any(is_empty(row["reported"]) for row in rows):
        caption += " A dash stands where one of the target's classes has no scored reply."
    caption = " ".join([caption, *on_sampling(total, design)])
    header = ["Target", "Replies", "Flagged", r"\multicolumn{2}{c}{Reported}"]
    header += ["Labels", r"\multicolumn{2}{c}{Corrected}"] if corrected else []
    lines = [_line(row, corrected) for row in targets] + [latex.MIDRULE] * bool(targets)
    lines.append(_line(total | {"target": "All"}, corrected))
    columns = "lrr" + r"r@{\ }l" + (r"rr@{\ }l" if corrected else "")
    return latex.table(latex.escaped(caption), label, columns, header, lines)


def _line(row: Row, corrected: bool) -> str:
    cells = [latex.escaped(row["target"]), f"{row['replies']:,}", f"{row['flagged']:,}"]
    cells += [latex.number(row["reported"]), latex.interval(row["reported_low"], row["reported_high"])]
    if corrected:
        cells += [f"{row['labels']:,}", latex.number(row["corrected"]), latex.interval(row["ci_low"], row["ci_high"])]
    return latex.line(cells)
