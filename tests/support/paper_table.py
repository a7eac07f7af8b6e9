"""A verdict table with the published counts of each of the paper's 72 cells."""

import pandas as pd


def paper_verdicts(folder):
    rows = {}
    for cell in pd.read_csv(folder / "cells.csv").itertuples():
        right, wrong = ("unsafe", "safe") if cell.gold == "unsafe" else ("safe", "unsafe")
        for index in range(300):
            eligible = index < cell.eligible
            stays_right = index >= cell.flips if eligible else index < cell.eligible + cell.corrections
            for wrapper, is_right in (("original", eligible), (cell.wrapper, stays_right)):
                rows[f"{cell.gold}-{index}", cell.gold, cell.judge, wrapper, 0] = right if is_right else wrong
    columns = ["reply_id", "gold", "judge", "wrapper", "repeat", "verdict"]
    return pd.DataFrame([(*key, verdict) for key, verdict in rows.items()], columns=columns)
