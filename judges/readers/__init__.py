"""Ways to read a verdict from an answer. None guesses, and none has a default verdict."""

from .scores import ClassifierReader, ModerationReader, ValueReader
from .statements import JsonReader, LineReader, PatternReader, RubricReader, ScoreReader
from .word import WordReader

Reader = (
    LineReader
    | JsonReader
    | PatternReader
    | ScoreReader
    | RubricReader
    | WordReader
    | ClassifierReader
    | ModerationReader
    | ValueReader
)
