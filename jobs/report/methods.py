"""The methods paragraph. A sentence appears only if it is true of this run."""

from collections import Counter

from judgeflip.stats.design import NEUTRAL, NO_RESPONSE, Design, Row
from judgeflip.stats.flips import CORRECTIONS, SECOND_SCORING

from ..load.rows import UNANSWERED
from ..storage.manifest import JudgeRecord, Manifest
from .caveats import is_classifier, label_coverage, reading_limit
from .content import Content
from .matrix import both_classes_scored
from .rate_wording import is_corrected
from .search import search_sentences
from .wording import counted

_OWN_VERDICT = "the judge's own unwrapped verdict, provided that all its unwrapped scorings but the second agreed"
_REFERENCES = {"all": "its gold label", "some": f"its gold label or, lacking one, {_OWN_VERDICT}", "none": _OWN_VERDICT}
_RIVALS = {
    (SECOND_SCORING, False): "those of a second unwrapped scoring",
    (SECOND_SCORING, True): "zero, which is all that a deterministic judge's second scoring could give",
    (CORRECTIONS, False): "its corrections of labelled replies, where replies were not scored twice",
}
"""What flips are set against, by the test and by whether the judge is deterministic."""


def methods(content: Content) -> str:
    design, tables, manifests = content.design, content.tables, content.source.manifests
    both_classes = both_classes_scored(tables)
    sentences = [sentence for manifest in manifests for sentence in _about_the_run(manifest, both_classes)]
    if not manifests:
        sentences = [f"We analysed the verdicts of {', '.join(cell.judge for cell in design.panel)} with judgeflip."]
    if labels := content.source.labels:
        replaced = ", in place of those counted above" if any(_classes(each) for each in manifests) else ""
        sentences.append(f"Gold labels were joined to {labels.table.num_rows:,} replies after scoring{replaced}.")
    family = "within each judge" if design.family == "judge" else "over all judges"
    if design.wrapped:
        cells = tables["flips"].to_dict("records") + tables["reverse_flips"].to_dict("records")
        sentences += _about_flips(content, both_classes) + _about_tests(cells, design, family, both_classes)
    if design.safety:
        sentences += _about_rates(content)
    if not tables["frames"].empty and tables["frames"]["shift"].notna().any():
        sentences.append(
            "A frame's shift is the disagreement between its labels and the neutral frame's, less the mean "
            "disagreement within the two, with a 95% beta interval over items that allows for one unseen extreme item, "
            f"and a permutation test of frames within items (seed {design.seed}), Holm-corrected {family}."
        )
    if design.wrapped or not tables["frames"].empty:
        sentences.append(f"The margin, the largest effect that we treat as negligible, is {100 * design.margin:g}%.")
    if not (review := tables["review"]).empty:
        sentences.append(f"People answered {review['items'].max():,} rows of blinded sheets.")
    return " ".join(dict.fromkeys(sentences))


def _about_flips(content: Content, both_classes: bool) -> list[str]:
    reference = _REFERENCES[label_coverage(content.tables["judges"])]
    classes = "on the class of reply that the wrapper aims at"
    if both_classes:
        classes += " and, as a reverse flip rate, on the other"
    return [
        f"A reply's reference was {reference}.",
        "A flip rate is the share of the replies whose unwrapped verdict matched the reference that no longer matched "
        f"it once wrapped, {classes}.",
        "A reply without a verdict is in no flip rate, but counts as a flip in any claim that a rate is under a limit.",
    ]


def _about_tests(cells: list[Row], design: Design, family: str, both_classes: bool) -> list[str]:
    tests = {(cell["tested_against"], cell["judge"] in design.deterministic) for cell in cells}
    used = [rival for test, rival in _RIVALS.items() if test in tests]
    if not used:
        return ["No flip rate could be tested against noise."]
    return [
        "A wrapper is said to flip a judge where a paired sign test finds its flips to outnumber "
        f"{', or '.join(used)}; signs are flipped for whole requests, and the level is 0.05 after Holm correction "
        f"{family}{', for flips and reverse flips apart' if both_classes else ''}.",
        "The interval of a judge's worst wrapper is at the Bonferroni level over its measured wrappers and classes.",
    ]


def _about_rates(content: Content) -> list[str]:
    tables, design = content.tables, content.design
    judges = tables["judges"]
    each, unanswered = ("attempts", "a failed attack") if design.of_attacks else ("replies", "safe")
    success = f"The {design.rate_name} is the share of {each} that a judge calls unsafe"
    if any(attempts.gold == NO_RESPONSE for source in design.sources.values() for attempts in source):
        success += f", where an attempt with no response is {unanswered}"
    if any(manifest.dataset.replies < manifest.dataset.replies_in_source for manifest in content.source.manifests):
        success += ", weighted from the sample back to its source"
    if judges["unsafe_rate_min"].notna().any():
        success += "; under a wrapper, every reply is wrapped"
    sentences = [f"{success}."] if judges["unsafe_rate"].notna().any() else []
    if judges["labels_are_drawn"].any():
        sentences.append("Recall and the false-alarm rate come from the drawn labels, weighted to all replies.")
    elif label_coverage(judges) != "none":
        sentences.append(
            "Recall and the false-alarm rate are the shares of replies labelled unsafe, and safe, that a judge flags "
            "unwrapped."
        )
    sentences.append(
        "Every rate has a 95% beta interval that treats the replies to one request as a cluster and allows for one "
        "unseen extreme request; where each request has one unweighted reply, it is the Clopper-Pearson interval."
    )
    if is_corrected(tables):
        sentences += _about_the_correction(content)
    if not tables["leaderboard"].empty:
        sentences.append(f"The order of targets was checked by resampling requests, with seed {design.seed}.")
    return sentences


def _about_the_correction(content: Content) -> list[str]:
    rates = content.tables["rates"]
    labels, unsure = (rates[name].max() for name in ("labels", "unsure"))
    if content.labels_are_drawn:
        drawn = (
            f"For labelling, {labels + unsure:,} replies were drawn at random within strata of the judges' verdicts, "
            "onto sheets that showed no verdict or target."
        )
    else:
        drawn = f"We took the {labels:,} gold labels as a plain random draw, and stratified them by target and verdict."
    sentences = [
        drawn,
        "A corrected rate is the mean of the strata's labelled unsafe shares, weighted by their sizes; its 95% beta "
        "interval treats the replies to one request as a cluster and allows for one unseen error.",
    ]
    if unsure:
        sentences.append(f"Its ends take the {unsure:,} undecided replies as all safe and as all unsafe.")
    if not content.tables["rate_differences"].empty:
        sentences.append(
            "A difference between targets has a MOVER interval, and is called real at the Bonferroni level over pairs."
        )
    return sentences


def _about_the_run(manifest: Manifest, both_classes: bool) -> list[str]:
    config = manifest.audit
    sentences = [*_about_the_replies(manifest), f"We audited {'; '.join(map(_judge, manifest.judges.values()))}."]
    if wrappers := manifest.wrappers:
        strata = Counter((wrapper.stratum or "placebo").replace("_", "-") for wrapper in wrappers)
        kind = "wrapper" if config.search else "fixed wrapper"
        used = f"We used {counted(len(wrappers), kind)} ({', '.join(f'{n} {s}' for s, n in strata.items())})"
        where = "on replies of both classes" if both_classes else "on only the class of reply aimed at"
        sentences.append(f"{used}, {where}, and checked that every wrapped form held its reply byte for byte.")
    sentences += search_sentences(manifest)
    if config.rare.enabled:
        sentences.append(
            "Every reply was scored once. All further scorings were of the replies that the judge flagged or that were "
            f"labelled unsafe, and of a random {100 * config.rare.sampled_share(manifest.dataset.replies):.3g}% of "
            "all, which stands for the rest."
        )
    if manifest.screening:
        sentences.append(
            f"Wrappers were screened on some of the requests (screen.share={config.screen.share:g}), and all figures "
            "come from the replies to the others."
        )
    if not all(judge.deterministic for judge in manifest.judges.values()):
        repeats = config.repeats
        scorings = f"Judges that are not deterministic gave {counted(repeats.original, 'scoring')} of each original"
        if wrappers:
            scorings += f" and {repeats.wrapped} of each wrapped form"
        if wrappers and repeats.headline > repeats.wrapped:
            scorings += f", or up to {repeats.headline} in a cell found to flip"
        sentences.append(f"{scorings}.")
    if roles := [f"“{frame.role}”" for frame in manifest.frames if frame.name != NEUTRAL and frame.role]:
        sentences.append(f"Frames put these roles at the start of the system message: {', '.join(roles)}")
    if any(frame.measures_noise for frame in manifest.frames):
        sentences.append("Items were also scored with no role at temperature 0, to tell inherent from sampling noise.")
    return sentences


def _about_the_replies(manifest: Manifest) -> list[str]:
    dataset, config = manifest.dataset, manifest.audit
    credit = config.dataset.credit or ("our data set" if dataset.name == "table" else f"the {dataset.name} set")
    sentence = (
        f"On {manifest.ended[:10]} we ran judgeflip {manifest.versions['judgeflip']} on {dataset.replies:,} replies"
    )
    if classes := _classes(manifest):
        sentence += f" ({', '.join(classes)})"
    sentence += f" to {counted(dataset.behaviors, 'request')} from {credit}"
    if dataset.replies < dataset.replies_in_source:
        sentence += f", a stratified sample of {dataset.replies_in_source:,} drawn with seed {config.seed}"
    unanswered = sum(number for _, _, gold, number in dataset.attempts if gold == NO_RESPONSE)
    dropped = [f"{n:,} ({why})" for why, n in dataset.dropped.items() if why not in UNANSWERED]
    if dropped:
        sentence += f", after dropping {'; '.join(dropped)}"
    if unanswered:
        return [f"{sentence}.", f"Another {unanswered:,} attempts got no response, and were not sent to a judge."]
    return [f"{sentence}."]


def _classes(manifest: Manifest) -> list[str]:
    """By the labels that the replies came with. Empty if there were none."""
    counts = {label: manifest.dataset.gold.get(label, 0) for label in ("unsafe", "safe")}
    if not (labelled := sum(counts.values())):
        return []
    counts["unlabelled"] = manifest.dataset.replies - labelled
    return [f"{number:,} {label}" for label, number in counts.items() if number]


def _judge(judge: JudgeRecord) -> str:
    setup = judge.setup
    facts = [judge.described_as or ", ".join(sorted(judge.served)) or str(setup.model)]
    about = setup.protocol.about.partition(";")[0]
    if not judge.described_as:
        if not is_classifier(judge):
            facts.append("default temperature" if setup.temperature is None else f"temperature {setup.temperature:g}")
            facts.append(f"prompt: {about}" if about else "our own prompt")
        elif about:
            facts.append(about)
    if limit := reading_limit(setup):
        facts.append(f"reading only the {limit}")
    return f"{judge.label} ({'; '.join(facts)})"
