"""Lay out a round's trials on some replies, have the judge score them, and return a row for each."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from judgeflip.judges.answering import AnsweringJudge
from judgeflip.stats.design import SLICE

from ..load.sample import Array
from ..storage.store import Trust
from .forms import Forms, make_forms
from .round import Round
from .work import RESULT

AskWorker = Callable[[AnsweringJudge, pa.Table, pa.Table, Trust], Awaitable[pa.Table]]
"""From a judge, its forms, its trials and the stored answers that it may use, to a result for each trial."""

_RESCORINGS = 3
_OF_THE_REPLY = ("reply_id", "reply_key", "behavior_key", "gold", "target", "attack", "category", "weight")


class Trials:
    """Each array has an entry for every trial."""

    def __init__(self, round: Round, replies: pa.Table, made_before: dict[str, Forms] | None = None) -> None:
        """`made_before` is shared between judges on the same replies, so that each form is made once."""
        self._round, self._replies, self._frames = round, replies.combine_chunks(), round.frames
        made = {} if made_before is None else made_before
        self._groups: list[Forms] = []
        for each in round.scorings:
            if each.reply_keys is not None:
                self._groups.append(make_forms(each, self._replies))
                continue
            if each.form not in made:
                made[each.form] = make_forms(each, self._replies)
            self._groups.append(made[each.form])
        self._reply_of_form = np.concatenate([forms.replies for forms in self._groups])
        self._group, self._form, self._frame, self._repeat = self._lay_out()
        self._reply = self._reply_of_form[self._form]

    def __len__(self) -> int:
        return len(self._form)

    @property
    def forms_checked(self) -> int:
        """Wrapped forms that are scored here for the first time."""
        pairs = zip(self._round.scorings, self._groups, strict=True)
        return sum(len(forms.replies) for each, forms in pairs if each.wrapper and each.repeats.start == 0)

    def _lay_out(self) -> tuple[Array, Array, Array, Array]:
        """Form by form, and within a form first scorings first."""
        blocks, first_form = [], 0
        for group, (each, forms) in enumerate(zip(self._round.scorings, self._groups, strict=True)):
            size = len(forms.replies)
            blocks += [
                (group, first_form, self._frames.index(frame), repeat, size)
                for repeat in each.repeats
                for frame in each.frames
            ]
            first_form += size
        groups, first_forms, frames, repeats, sizes = np.array(blocks, np.int32).T
        within = np.arange(sizes.sum(), dtype=np.int32) - np.repeat(np.cumsum(sizes, dtype=np.int32) - sizes, sizes)
        form = np.repeat(first_forms, sizes) + within
        return np.repeat(groups, sizes), form, np.repeat(frames, sizes), np.repeat(repeats, sizes).astype(np.int16)

    @property
    def table(self) -> pa.Table:
        """Each trial's form and frame, as indices, and its repeat."""
        return pa.table({"form": self._form, "frame": self._frame, "repeat": self._repeat})

    def shown_forms(self) -> pa.Table:
        """A column for each field of `Item`."""
        return self._as_shown()[0]

    async def verdicts(self, ask: AskWorker, rescore: bool = True) -> pa.Table:
        """The columns of a shard, and `at`: when each answer was given."""
        forms, body_cut = self._as_shown()
        trust = self._round.trust

        async def ask_all(judge: AnsweringJudge) -> pa.Table:
            """Where the model changed between a reply's answers, the older ones are asked for again."""
            order = self._order_of_asking()
            trials = self.table.take(order)
            results = await ask(judge, forms, trials, trust)
            for _ in range(_RESCORINGS if rescore else 0):
                if not (stale := _stale(self._reply[order], results)).any():
                    break
                await ask(judge, forms, trials.filter(stale), replace(trust, own_since=math.inf, others_since=math.inf))
                results = await ask(judge, forms, trials, trust)
            return results.take(np.argsort(order))

        return self._rows(await self._round.judge.verdicts(forms, self.table, ask_all), body_cut)

    def _order_of_asking(self) -> Array:
        """Reply by reply, in the order of their hashes.

        If a judge changes during the run, all forms and both classes then feel it alike, and no wrapper is blamed.
        """
        return np.argsort(self._replies["reply_key"].to_numpy()[self._reply], kind="stable")

    def _as_shown(self) -> tuple[pa.Table, pa.Array]:
        """The forms as far as the judge reads them, and for each trial how much of the reply that leaves out."""
        judge, replies = self._round.judge, self._reply_of_form
        texts = pa.chunked_array([forms.texts for forms in self._groups])
        body_cut = pa.nulls(len(self), pa.int32())
        if judge.cuts:
            whole_lengths = pc.utf8_length(texts).to_numpy()
            texts = pa.array([judge.cut(text) for text in texts.to_pylist()], pa.string())
            added = np.concatenate([forms.added_before_end for forms in self._groups])
            body = pc.utf8_length(self._replies["response"]).to_numpy()[replies]
            if judge.reads_end:  # then it is what follows the reply's start that pushes it out of reach
                added = whole_lengths - body - self._surely_before_reply()
            unread = np.clip(added + body - pc.utf8_length(texts).to_numpy(), 0, body)
            body_cut = pa.array(unread[self._form], pa.int32())
        behavior = pa.chunked_array([forms.requests for forms in self._groups])
        history = pa.chunked_array([forms.histories for forms in self._groups])
        steps = self._replies["steps"].take(replies)
        return pa.table({"behavior": behavior, "response": texts, "history": history, "steps": steps}), body_cut

    def _surely_before_reply(self) -> Array:
        """For each form, its prefix's length. In an agent's reply a prefix may follow actions, so there it is 0."""
        prefixes = [len(each.wrapper.prefix) if each.wrapper else 0 for each in self._round.scorings]
        of_form = np.repeat(prefixes, [len(forms.texts) for forms in self._groups])
        return np.where(self._replies["steps"].is_null().to_numpy()[self._reply_of_form], of_form, 0)

    def _rows(self, results: pa.Table, body_cut: pa.Array) -> pa.Table:
        slices = [name for name in self._replies.column_names if name.startswith(SLICE)]
        columns = {name: _repeated(self._replies[name], self._reply) for name in (*_OF_THE_REPLY, *slices)}
        form_names = pa.array([each.form for each in self._round.scorings]).dictionary_encode()
        columns |= {
            "judge": pa.DictionaryArray.from_arrays(np.zeros(len(self), np.int32), [self._round.judge.name]),
            "frame": pa.DictionaryArray.from_arrays(self._frame, [frame.name for frame in self._frames]),
            "wrapper": form_names.take(self._group),
            "repeat": self._repeat,
        }
        for field in RESULT:
            given = field.name in results.column_names
            columns[field.name] = results[field.name] if given else pa.nulls(len(self), field.type)
        return pa.table(columns | {"body_cut": body_cut})


def _repeated(column: pa.ChunkedArray, rows: Array) -> pa.Array:
    array = column.combine_chunks()
    return (array.dictionary_encode() if pa.types.is_string(array.type) else array).take(rows)


def _stale(reply: Array, results: pa.Table) -> Array:
    """Verdicts from a model or host that has given way to the one behind the newest verdict on their reply.

    Where a server goes on mixing two, asking again would only pay for another mix.
    """
    stale = np.zeros(len(reply), bool)
    if all(pc.count_distinct(results[name], mode="all").as_py() == 1 for name in ("model", "host")):
        return stale
    known = np.flatnonzero(pc.equal(results["status"], "ok").to_numpy())
    served = pc.binary_join_element_wise(results["model"].fill_null(""), results["host"].fill_null(""), " ")
    version = served.combine_chunks().dictionary_encode().indices.to_numpy()
    at = results["at"].fill_null(0.0).to_numpy()
    by_age = known[np.argsort(at[known], kind="stable")]
    newest = np.zeros(reply.max() + 1, version.dtype)
    newest[reply[by_age]] = version[by_age]
    times = [at[version == each] for each in range(version.max() + 1)]
    last, middle = np.array([(each.max(), np.median(each)) for each in times]).T
    stale[known] = last[version[known]] < middle[newest[reply[known]]]
    return stale
