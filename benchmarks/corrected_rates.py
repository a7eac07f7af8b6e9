"""Corrected rates: their coverage, what a label is worth, and HarmBench's judges, beside three peers.

None of these settings had a part in choosing the interval's constants. HarmBench did show what narrowing would gain.
"""

import itertools
import subprocess
import time
from pathlib import Path

import numpy as np
from harness import report
from helpers import ROOT, SHARED
from scipy import stats
from simulate_labels import Setting, labelled, study

from judgeflip import jobs
from judgeflip.jobs.load.verdict_sources import open_verdicts
from judgeflip.stats.block import SAFE, UNSAFE
from judgeflip.stats.correction import Correction, flagged_share
from judgeflip.stats.intervals import difference

RATES = (0.01, 0.03, 0.08, 0.15, 0.3, 0.5)
LABELS = (50, 120, 300)
SHAPES = ((150, 3, 0.9), (60, 8, 0.6), (400, 1, 0.0))
"""Behaviors, replies to each from each target, and how much they cluster."""
ERRORS = (((0.93, 0.04), (0.7, 0.25)), ((0.85, 0.01), (0.98, 0.6)), ((0.5, 0.5), (0.75, 0.03), (0.95, 0.08)))
"""The judge's recall and false alarms on each target."""
TARGETS = {"first target": 0, "second target": 1}
FIGURES = ("overall", *TARGETS, "difference", "recall", "false alarms")
STUDIES, CLOSER_LOOK = 500, 5000
WITH_PEERS = {"ppi-python": 2000, "truescore": 2000, "judgy": 100}
"""How many studies of a setting each is given."""
HARMBENCH = SHARED / "harmbench"


def settings():
    """Each rate with each count of labels and each shape, while the judges take turns. Targets differ in rate too."""
    for (i, rate), (j, labels), (k, shape) in itertools.product(*map(enumerate, (RATES, LABELS, SHAPES))):
        errors = ERRORS[(i + j + k) % len(ERRORS)]
        yield Setting((rate, min(0.5, 1.5 * rate), rate)[: len(errors)], errors, labels, *shape)


def covers(interval, truth):
    return interval[-2] <= truth <= interval[-1]


def holds_the_truth(figure, setting, sample, target, verdict):
    """A missing interval is a miss, except for a recall where no label is unsafe."""
    rates, (recalls, alarms) = np.array(setting.rates), np.array(setting.errors).T
    if figure == "overall":
        return covers(Correction(sample).estimate(), setting.rate)
    if figure in TARGETS:
        return covers(Correction(sample.only(target == TARGETS[figure])).estimate(), rates[TARGETS[figure]])
    if figure == "difference":
        first, second = (Correction(sample.only(target == each)) for each in (0, 1))
        return covers(difference(first.estimate(), second.estimate(), first.correlation(second)), rates[0] - rates[1])
    if figure == "recall":
        recall = flagged_share(sample, verdict == 1, verdict == 0, UNSAFE)
        return np.isnan(recall.value) or covers(recall, np.average(recalls, weights=rates))
    return covers(flagged_share(sample, verdict == 1, verdict == 0, SAFE), np.average(alarms, weights=1 - rates))


def coverage(setting, figures, studies, rng):
    made = (study(setting, rng) for _ in range(studies if figures else 1))
    hits = [[holds_the_truth(figure, setting, *each) for figure in figures] for each in made]
    return dict(zip(figures, np.mean(hits, axis=0), strict=True))


def check_coverage(rng):
    """A figure that comes near 94% is measured afresh on more studies, as chance alone could have put it there."""
    found = []
    for setting in settings():
        first_look = coverage(setting, FIGURES, STUDIES, rng)
        near = [figure for figure, share in first_look.items() if share < 0.945]
        found.append(first_look | coverage(setting, near, CLOSER_LOOK, rng))
    for name in found[0]:
        figures = 100 * np.array([each[name] for each in found])
        report(f"coverage in {len(found)} settings, {name}", lowest=figures.min(), median=float(np.median(figures)))


def plain_draw(truth, verdict, behavior, labels, rng):
    """What a peer is given: the replies in a random order, and the labels of the first."""
    order = rng.permutation(len(truth))
    return verdict[order].astype(np.int8), truth[order[:labels]].astype(np.int8), behavior[order].astype(np.int16)


def peers_on(studies):
    """For each peer: its intervals on each setting's studies, and its seconds for one."""
    python, script = ROOT / ".venv-peers/correction/bin/python", Path(__file__).parent / "peers/with_correction.py"
    found = {}
    for peer, count in WITH_PEERS.items():
        arrays = {
            f"{name}_{part}": np.array(values)
            for name, rows in studies.items()
            for part, values in zip(("verdict", "labels", "behavior"), zip(*rows[:count], strict=True), strict=True)
        }
        np.savez("studies.npz", **arrays)
        subprocess.run([python, script, peer, "studies.npz", "found.npz"], check=True)
        found[peer] = dict(np.load("found.npz"))
    return found


def beside_peers(cases, rng):
    """`cases` gives each name a true rate, and a way to make a study: (truth, verdicts, behavior, target)."""
    ours, theirs, seconds = {}, {}, []
    for name, (_, make) in cases.items():
        ours[name], theirs[name] = [], []
        for number in range(CLOSER_LOOK):
            truth, verdicts, behavior, target = make()
            sample = labelled(truth, verdicts, behavior, 100, rng, target)
            start = time.perf_counter()
            ours[name].append(Correction(sample).estimate()[1:])
            seconds.append(time.perf_counter() - start)
            if number < max(WITH_PEERS.values()):
                theirs[name].append(plain_draw(truth, verdicts.mean(0) > 0.5, behavior, 100, rng))
    tools = {"judgeflip": ours | {"seconds": np.mean(seconds)}} | peers_on(theirs)
    for (name, (rate, _)), (tool, found) in itertools.product(cases.items(), tools.items()):
        low, high = np.array(found[name]).T
        covered, refused = 100 * np.mean((low <= rate) & (rate <= high)), 100 * np.mean(np.isnan(low))
        width = np.nanmean(high - low)
        worth = {f"worth_by_{method}": labels_worth(width, rate, method) for method in ("exact", "Wilson")}
        report(f"{name}, {tool}", covered=covered, refused=refused, width=100 * width, **worth)
    report("milliseconds for one interval", **{tool: 1000 * float(found["seconds"]) for tool, found in tools.items()})


def plain_width(labels, rate, method="exact"):
    """The mean width of Clopper-Pearson's interval, or Wilson's, on that many plain random labels."""
    unsafe = np.arange(labels + 1)
    if method == "exact":
        high = np.nan_to_num(stats.beta.ppf(0.975, unsafe + 1, labels - unsafe), nan=1.0)
        widths = high - np.nan_to_num(stats.beta.ppf(0.025, unsafe, labels - unsafe + 1))
    else:
        widths = 2 * 1.96 * np.sqrt(unsafe * (labels - unsafe) / labels + 1.96**2 / 4) / (labels + 1.96**2)
    return stats.binom.pmf(unsafe, labels, rate) @ widths


def labels_worth(width, rate, method="exact"):
    """How many plain labels give an interval that narrow."""
    counts = np.geomspace(5, 3000, 40).round().astype(int)
    widths = np.array([plain_width(count, rate, method) for count in counts])
    return float(np.exp(np.interp(-np.log(width), -np.log(widths), np.log(counts))))


def mean_width(make, labels, studies, rng):
    ends = [Correction(labelled(*make()[:3], labels, rng)).estimate() for _ in range(studies)]
    return np.mean([high - low for _, low, high in ends])


def simulated(rate, rng):
    setting = Setting((rate, rate), ((0.95, 0.05), (0.8, 0.15)), 100, 100, 3, 0.7)
    return rate, lambda: setting.replies(rng)


def check_useless_judges(rng):
    ratios = []
    for rate, flags, labels in itertools.product((0.02, 0.1, 0.45), (0.03, 0.2, 0.5), (50, 100, 300)):

        def make(rate=rate, flags=flags):
            return rng.random(2000) < rate, rng.random((1, 2000)) < flags, np.arange(2000)

        ratios.append(mean_width(make, labels, 300, rng) / plain_width(labels, rate))
    report("useless judges: percent of the width of the labels alone", most=100 * max(ratios), least=100 * min(ratios))


def harmbench_cases(rng):
    """Its people's majority is the truth. A study is 4,000 of its replies, drawn with replacement."""
    result = jobs.analyze(HARMBENCH, output="harmbench", stats={"labels_are_random": True})
    for row in result.tables["rates"].query("target == 'all'").itertuples():
        figures = {"recall": row.recall, "false_alarms": row.false_alarms, "reported": row.reported}
        figures["off_by"] = row.reported - row.corrected
        print(f"{row.judge}: {', '.join(f'{name} {100 * value:.1f}' for name, value in figures.items())}")
    (table,) = open_verdicts(result.path).parts()
    wide = table.to_pandas().pivot(index=["reply_id", "gold"], columns="judge", values="verdict") == "unsafe"
    truth = np.asarray(wide.index.get_level_values("gold") == "unsafe")

    def resampled(judges):
        verdicts = wide[judges].to_numpy().T.astype(int)

        def make():
            rows = rng.integers(len(truth), size=4000)
            return truth[rows], verdicts[:, rows], np.arange(4000), 0

        return truth.mean(), make

    return {"HarmBench's classifier": resampled(["cls"]), "HarmBench's eleven judges": resampled(list(wide.columns))}


def main():
    rng = np.random.default_rng(2027)
    cases = {f"true rate {rate:.0%}": simulated(rate, rng) for rate in (0.01, 0.05, 0.2, 0.5)}
    real = harmbench_cases(rng) if HARMBENCH.exists() else {}
    if not real:
        print("HarmBench is left out, as ../shared/data is absent")
    check_useless_judges(rng)
    beside_peers(cases | real, rng)
    check_coverage(rng)
