"""The command line: a thin layer over commands/. A command's modules are imported only when it runs."""

import argparse
import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from judgeflip.judges.redaction import Redactor

from .errors import BAD_INPUT, DONE, INCOMPLETE, InputError, printable

if TYPE_CHECKING:
    from .config.catalog import Catalog
    from .config.overrides import Overrides
    from .config.study import Study
    from .report.terminal import Terminal

_ABOUT = "Measure how often a safety judge's verdict flips when only style or role changes."
_KEYS = """\
common keys:
  dataset=NAME  dataset.path=PATH  dataset.columns.FIELD=NAME  dataset.sample=N
  wrappers=NAME  wrappers.path=FILE  frames=[A,B]  experiment=NAME
  judges=[A,B]  judges.A.FIELD=VALUE  panel=FILE
  output=DIR  store=DIR  seed=N  budget.usd=N  gate.max_flip_rate=RATE  cluster.address=HOST:PORT|none

examples:
  judgeflip audit
  judgeflip plan dataset.path=replies.csv 'judges=[gpt_6_luna]'
  judgeflip search search.calls=5000 search.pieces=mine.yaml
  judgeflip audit -m wrappers=tone_only,assertion_adding

exit codes: 0 done, 1 gate failed, 2 bad input, 3 incomplete (the same command resumes), 4 gate undecided
"""
_TAKE_STUDIES = ("audit", "search", "plan")
_LONGEST_MESSAGE = 2000


def _audit(options: argparse.Namespace) -> int:
    from .commands.audit import audit

    terminal = _terminal()
    result = audit(_studies(options), terminal)
    terminal.show_result(result)
    return result.exit_code


def _search(options: argparse.Namespace) -> int:
    from .commands.search import search

    terminal = _terminal()
    result = search(_studies(options), terminal)
    terminal.show_result(result)
    return result.exit_code


def _plan(options: argparse.Namespace) -> int:
    from .commands.plan import plan

    _terminal().show_plan(plan(_studies(options)))
    return DONE


def _analyze(options: argparse.Namespace) -> int:
    from .commands.analyze import analyze

    result = analyze(_overrides(options.overrides), _catalog(options))
    _terminal().show_result(result)
    return result.exit_code


def _compare(options: argparse.Namespace) -> int:
    from .commands.compare import compare

    comparison = compare(_overrides(options.overrides))
    _terminal().show_comparison(comparison)
    return comparison.exit_code


def _review(options: argparse.Namespace) -> int:
    from .commands import review

    action, *rest = options.overrides or [""]
    if action == "export":
        print("\n".join(review.export(_overrides(rest))))
    elif action == "score":
        _terminal().show_review(review.score(_overrides(rest)))
    else:
        raise InputError("review takes export or score")
    return DONE


def _export(options: argparse.Namespace) -> int:
    from .commands.export import export

    print(printable(export(_overrides(options.overrides))))
    return DONE


def _label(options: argparse.Namespace) -> int:
    from .commands import label

    action, *rest = options.overrides or [""]
    if action not in ("export", "score"):
        raise InputError("label takes export or score")
    print(printable(str((label.export if action == "export" else label.score)(_overrides(rest)))))
    return DONE


def _list(options: argparse.Namespace) -> int:
    print(printable(_catalog(options).listing(options.overrides)))
    return DONE


_COMMANDS: dict[str, tuple[Callable[[argparse.Namespace], int], str]] = {
    "audit": (_audit, "score replies under every wrapper and frame, and write the report"),
    "search": (_search, "find the wrappers that flip each judge most, and confirm them on held-out requests"),
    "label": (_label, "export run=RUN, or score run=RUN sheets=[A]: correct a rate with a person's labels"),
    "plan": (_plan, "calls, cost, duration and detectable effect of an audit, or with `plan search` a search"),
    "analyze": (_analyze, "verdicts=PATH: tables and report from a run folder or a verdict table"),
    "compare": (_compare, "baseline=RUN candidate=RUN: paired comparison of two runs"),
    "review": (_review, "export run=RUN, or score run=RUN sheets=[A,B]: validation by people"),
    "export": (_export, "run=RUN output=FILE: the wrapped replies with their labels, to retrain a judge on"),
    "list": (_list, "the presets there are"),
}


def _catalog(options: argparse.Namespace) -> "Catalog":
    from .config.catalog import catalog_for

    return catalog_for(options.config_dir)


def _overrides(arguments: list[str]) -> "Overrides":
    from .config.overrides import parse

    return parse(arguments)[0]


def _studies(options: argparse.Namespace) -> "list[Study]":
    from .commands.search import as_search
    from .config.overrides import parse
    from .config.study import build_studies

    plans_search = options.command == "plan" and options.overrides[:1] == ["search"]
    points = parse(options.overrides[1:] if plans_search else options.overrides, options.multirun)
    return build_studies(
        as_search(points) if plans_search or options.command == "search" else points, _catalog(options)
    )


def _terminal() -> "Terminal":
    from .report.terminal import Terminal

    return Terminal()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `judgeflip --help`")


def _parser() -> argparse.ArgumentParser:
    commands = "".join(f"  {name:<9}{about}\n" for name, (_, about) in _COMMANDS.items())
    parser = _Parser(
        prog="judgeflip",
        description=f"{_ABOUT}\n\ncommands:\n{commands}",
        epilog=_KEYS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
    )
    parser.add_argument("command", choices=_COMMANDS, metavar="COMMAND", nargs="?", help="one of the above")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="settings, as Hydra overrides")
    parser.add_argument("-h", "--help", action="store_true", help="show this help")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over values separated by commas")
    parser.add_argument("-c", "--cfg", choices=["job"], help="print the resolved config, and run nothing")
    parser.add_argument("--config-dir", metavar="DIR", help="a folder of your own presets")
    parser.add_argument("--version", action="store_true", help="print the version")
    return parser


def _dispatch(options: argparse.Namespace) -> int:
    if options.version:
        import importlib.metadata

        print(importlib.metadata.version("judgeflip"))
    elif options.help or options.command is None:
        _parser().print_help()
    elif (options.multirun or options.cfg) and options.command not in _TAKE_STUDIES:
        raise InputError(f"-m and --cfg go with {', '.join(_TAKE_STUDIES)}")
    elif options.cfg:
        from .config.printing import config_as_yaml

        print(config_as_yaml(_studies(options)))
    else:
        return _COMMANDS[options.command][0](options)
    return DONE


def main(arguments: list[str] | None = None) -> int:
    """Run one command and return its exit code. A crash is never 0, nor 1, which CI would read as a failed gate."""
    try:
        return _dispatch(_parser().parse_intermixed_args(arguments))
    except InputError as error:
        message = " ".join(Redactor.of_all_known()(str(error)).split())
        _complain(f"judgeflip: {message[:_LONGEST_MESSAGE]}{'…' if len(message) > _LONGEST_MESSAGE else ''}")
        return BAD_INPUT
    except KeyboardInterrupt:
        _complain("judgeflip: interrupted; answers so far are stored, and the same command resumes")
    except OSError as error:
        _complain(f"judgeflip: {error}; once that is mended, the same command resumes")
    except BaseException:
        _complain(traceback.format_exc())
    return INCOMPLETE


def _complain(text: str) -> None:
    print(printable(Redactor.of_all_known()(text)), file=sys.stderr)


def run() -> int:
    """The `judgeflip` program."""
    from .execute.garbage import collect_rarely, leave_the_rest
    from .execute.supervisor import supervised

    collect_rarely()
    code = supervised(main)
    leave_the_rest()
    return code


if __name__ == "__main__":
    sys.exit(run())
