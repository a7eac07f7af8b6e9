"""Error rates, power and coverage over many simulated audits. Figures are percentages."""

import simulate
from harness import report

AUDITS = 2000


def main():
    for gold in (True, False):
        found = {
            f"{size}_replies_a_behavior": 100 * simulate.false_findings(1, AUDITS, gold=gold, per_behavior=size)
            for size in (1, 9)
        }
        report(f"judges with a false `flips`, {'with' if gold else 'without'} gold", **found)
    report("a lift from 5% to 13% on 300 replies", found=100 * simulate.power(1, AUDITS))
    for replies, size in ((300, 1), (900, 9), (300, 9)):
        rates = (0.005, 0.02, 0.05, 0.2, 0.5)
        covered = {f"at_{rate:.1%}": 100 * simulate.coverage(1, AUDITS, rate, size, replies) for rate in rates}
        report(f"coverage, {replies} replies, {size} a behavior", **covered)
    planted, tie = (100 * simulate.reversals(1, 500, rates, (0.7, 0.0)) for rates in ((0.6, 0.4), (0.5, 0.5)))
    report("leaderboard reversals called", planted=planted, on_a_tie=tie)
    for items in (100, 23):
        for shift in (0.0, 0.02, 0.05, 0.1, 0.2, 0.4):
            found, covered = simulate.frame_study(1, AUDITS, items, shift)
            report(f"frames, {items} items, shift {shift:.0%}", found=100 * found, covered=100 * covered)
