"""Read verdict shards back in parts that hold whole behaviors."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from judgeflip.conf.schema.analysis import AnalysisConfig
from judgeflip.stats.block import IN_SAMPLE
from judgeflip.stats.design import SLICE, Cell, Design, WrapperInfo
from judgeflip.stats.rare import RareSample
from judgeflip.wrappers import Wrapper

from .locations import Location

PART_ROWS = 500_000
_PART_REPLIES = 2000
"""Each cell costs the same few steps in every part, so a study of many wrappers gets parts with more rows."""
_PART_BYTES = 1 << 28
_TEXT = ["gold", "target", "attack", "category", "judge", "frame", "wrapper", "status", "verdict", "model", "host"]
COLUMNS = [*_TEXT, "reply_key", "behavior_key", "weight", "repeat", "refusal", "score", "body_cut"]
_SHARD_NAME = re.compile(r"p[01]*(-[\w\-]+)?(\.\w+)?\.parquet")


def shard_files(folder: Location) -> list[Location]:
    """Those named PARTITION[-JUDGE][.ROUND].parquet. The folder may hold the user's files too."""
    return [file for file in folder.children() if _SHARD_NAME.fullmatch(file.name)]


@dataclass(frozen=True)
class Shards:
    """The verdict files of one audit."""

    folder: Location
    judges: dict[str, str]
    """The judges to read, and the name to give each."""
    wrappers: dict[str, str] = field(default_factory=dict)
    """New names for any wrappers that need one."""
    sample: RareSample | None = None
    """Of an audit of rare harm."""

    def files(self) -> list[tuple[str, Location]]:
        named = ((*file.name.partition(".")[0].partition("-"), file) for file in shard_files(self.folder))
        return [(partition, file) for partition, _, judge, file in named if judge in self.judges]

    def parts(self) -> Iterator[pa.Table]:
        return parts([self])

    def slices(self) -> list[str]:
        for _, file in self.files():
            return [name for name in self.read(file, None).column_names if name.startswith(SLICE)]
        return []

    def read(self, file: Location, columns: list[str] | None) -> pa.Table:
        table = file.read_table(columns, read_dictionary=_TEXT)
        for column, names in (("judge", self.judges), ("wrapper", self.wrappers)):
            if column in table.column_names and any(old != new for old, new in names.items()):
                array = table[column].combine_chunks()
                renamed = pa.DictionaryArray.from_arrays(
                    array.indices, [names.get(old, old) for old in array.dictionary.to_pylist()]
                )
                table = table.set_column(table.column_names.index(column), column, renamed)
        return table

    def read_marked(self, file: Location, columns: list[str]) -> pa.Table:
        """With a column that marks the sample, if there is one."""
        table = self.read(file, columns)
        if self.sample is None:
            return table
        return table.append_column(IN_SAMPLE, pa.array(self.sample.holds(table["reply_key"].to_numpy())))

    def rows_of(self, keys: pa.Array, columns: list[str]) -> Iterator[pa.Table]:
        for _, file in self.files():
            if pc.any(chosen := pc.is_in(self.read(file, ["reply_key"])["reply_key"], keys)).as_py():
                yield self.read(file, columns).filter(chosen)


def parts(sources: Sequence[Shards], more_columns: Sequence[str] = ()) -> Iterator[pa.Table]:
    """Runs that were cut more finely are read by the partitions of the coarsest."""
    files = [(partition, source, file) for source in sources for partition, file in source.files()]
    width = min((len(partition) for partition, _, _ in files), default=0)
    columns = [*COLUMNS, *more_columns]
    slices = {id(source): source.slices() for source in sources}
    held: list[pa.Table] = []
    replies = 0
    for _, group in itertools.groupby(sorted(files, key=lambda entry: entry[0]), key=lambda entry: entry[0][:width]):
        held += [source.read_marked(file, columns + slices[id(source)]) for _, source, file in group]
        replies += pc.count_distinct(held[-1]["reply_key"]).as_py()
        is_enough = replies >= _PART_REPLIES and sum(table.num_rows for table in held) >= PART_ROWS
        if is_enough or sum(table.nbytes for table in held) > _PART_BYTES:
            yield pa.concat_tables(held, promote_options="default")
            held, replies = [], 0
    if held:
        yield pa.concat_tables(held, promote_options="default")


def wrapper_infos(wrappers: Iterable[Wrapper]) -> dict[str, WrapperInfo]:
    return {wrapper.name: WrapperInfo(wrapper.goes_on, wrapper.stratum, wrapper.axes) for wrapper in wrappers}


def design_for(
    cells: list[Cell], wrappers: Iterable[Wrapper], deterministic: Iterable[str], config: AnalysisConfig
) -> Design:
    return Design(
        cells=cells,
        wrappers=wrapper_infos(wrappers),
        deterministic=frozenset(deterministic),
        margin=config.stats.margin,
        family=config.stats.family,
        resamples=config.stats.resamples,
        labels_are_random=config.stats.labels_are_random,
        seed=config.seed,
        lexicon=tuple(config.vocabulary.lexicon),
        min_rise=config.vocabulary.min_rise,
    )
