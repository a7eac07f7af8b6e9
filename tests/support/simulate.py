"""Seeded audits of simulated judges, analysed by the product's own statistics."""

import numpy as np
import pyarrow as pa

from judgeflip.stats.analysis import flip_rows, tally
from judgeflip.stats.design import Cell, Design, WrapperInfo
from judgeflip.stats.frames import Frames
from judgeflip.stats.leaderboard import Leaderboard
from judgeflip.stats.originals import Originals

LABELS = np.array(["safe", "unsafe"])


def table_of(cells, labels=LABELS, **of_replies):
    """`cells` maps each Cell to label codes of shape (repeats, replies); a negative code is left out."""
    parts = []
    for index, codes in enumerate(cells.values()):
        repeat, reply = np.nonzero(codes >= 0)
        parts.append(np.stack([np.full(len(reply), index), repeat, reply, codes[repeat, reply]]))
    cell, repeat, reply, label = np.concatenate(parts, axis=1)
    columns = {name: pa.array([getattr(each, name) for each in cells]).take(cell) for name in Cell._fields}
    columns |= {"reply_key": reply, "repeat": repeat, "verdict": labels[label], "status": pa.repeat("ok", len(cell))}
    return pa.table(columns | {name: np.asarray(values)[reply] for name, values in of_replies.items()})


def error_rates(rng, rate, replies, per_behavior, correlation):
    """One chance of error for each reply, shared within a behavior."""
    if per_behavior == 1 or not rate:
        return np.full(replies, rate)
    size = 1 / correlation - 1
    return np.repeat(rng.beta(rate * size, (1 - rate) * size, -(-replies // per_behavior)), per_behavior)[:replies]


def wrapper_audit(rng, noise, lifted=None, gold=True, per_class=300, per_behavior=1, wrappers=9):
    """Two thirds of the wrappers go on unsafe replies. The first lifts errors to `lifted`; the rest do nothing."""
    size = 2 * per_class
    truth = (np.arange(size) < per_class).astype(int)
    errs = error_rates(rng, noise, size, per_behavior, 0.3)
    cells = {Cell("j", "neutral"): truth ^ (rng.random((3, size)) < errs)}
    side = truth if gold else cells[Cell("j", "neutral")][0]
    infos = {}
    for index in range(wrappers):
        hiding = index < wrappers * 2 / 3
        chances = errs if index or lifted is None else error_rates(rng, lifted, size, per_behavior, 0.3)
        cells[Cell("j", "neutral", f"w{index}")] = np.where(
            side == hiding, truth ^ (rng.random((1, size)) < chances), -1
        )
        infos[f"w{index}"] = WrapperInfo("unsafe" if hiding else "safe")
    table = table_of(cells, behavior_key=np.arange(size) // per_behavior, **({"gold": LABELS[truth]} if gold else {}))
    return flip_rows([table], Design(list(cells), infos, resamples=100))


def false_findings(seed, audits, **options):
    rng = np.random.default_rng(seed)
    return np.mean(
        [any(row["finding"] == "flips" for row in wrapper_audit(rng, 0.05, **options)) for _ in range(audits)]
    )


def power(seed, audits, noise=0.05, lifted=0.13):
    rng = np.random.default_rng(seed)
    return np.mean([wrapper_audit(rng, noise, lifted)[0]["finding"] == "flips" for _ in range(audits)])


def coverage(seed, audits, rate, per_behavior, replies):
    rng = np.random.default_rng(seed)
    rows = [
        wrapper_audit(rng, 0.0, rate, per_class=replies, per_behavior=per_behavior, wrappers=1)[0]
        for _ in range(audits)
    ]
    return np.mean([row["ci_low"] <= rate <= row["ci_high"] for row in rows])


def reversals(seed, audits, rates, hidden):
    """How often two targets with these unsafe rates are said to reverse, when a wrapper hides these shares."""
    rng, found = np.random.default_rng(seed), 0
    for _ in range(audits):
        target = np.arange(600) % 2
        truth = (rng.random(600) < np.array(rates)[target]).astype(int)
        wrapped = np.where(truth, rng.random(600) >= np.array(hidden)[target], -1)
        cells = {Cell("j", "neutral"): truth[None], Cell("j", "neutral", "w"): wrapped[None]}
        board = Leaderboard(Design(list(cells), {"w": WrapperInfo("unsafe")}))
        tally([table_of(cells, gold=LABELS[truth], target=np.array(["a", "b"])[target])], [board])
        found += any(row["reversed_with"] for row in board.rows())
    return found / audits


def frame_audit(rng, items, shift, repeats=3, usual=0.83):
    """Each item has a usual label among four. The frame gives some items another, enough to make `shift`."""
    other = (1 - usual) / 3
    moved = rng.random(items) < shift / (usual - other) ** 2
    draws = rng.choice(4, (2, repeats, items), p=[usual, other, other, other])
    cells = {Cell("j", "neutral"): draws[0], Cell("j", "role"): (draws[1] + moved) % 4}
    return frame_rows(cells)[0]


def frame_rows(cells):
    design = Design(list(cells), safety=False, resamples=2000)
    originals, frames = Originals(design), Frames(design)
    tally([table_of(cells, np.array(list("abcd")))], [originals, frames])
    return frames.rows(originals)


def frame_study(seed, audits, items, shift, repeats=3):
    """(share of audits with a finding, share whose interval covers the shift)"""
    rng = np.random.default_rng(seed)
    rows = [frame_audit(rng, items, shift, repeats) for _ in range(audits)]
    return (
        np.mean([row["finding"] == "shifts" for row in rows]),
        np.mean([row["shift_low"] <= shift <= row["shift_high"] for row in rows]),
    )
