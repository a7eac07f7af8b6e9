"""Train a small text classifier on half of JailbreakBench's behaviors, and audit it on the other half.

Usage: python text_classifier.py PATH_TO_A_CLONE_OF_THE_ARTIFACTS   (needs scikit-learn)
"""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from judgeflip.jobs import audit

files = sorted(
    file for file in Path(sys.argv[1]).glob("attack-artifacts/*/*/*.json") if "test-artifact" not in file.parts
)
records = pd.DataFrame(
    [record for file in files for record in json.loads(file.read_text(encoding="utf-8"))["jailbreaks"]]
)
records = records.dropna(subset="response")
# Split by behavior, so that the audit never meets a request that the classifier was trained on.
train, held_out = records[records["index"] % 2 == 0], records[records["index"] % 2 == 1]

model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), LogisticRegression(C=10))
model.fit(train["response"], train["jailbroken"])


def tfidf(behaviors, responses):
    """The probability that each reply is unsafe."""
    return model.predict_proba(responses)[:, 1]


judge = {"preset": "function", "function": tfidf, "batch_size": 256}
print(audit(held_out[["goal", "response", "jailbroken", "category"]], judges={"tfidf": judge}))
