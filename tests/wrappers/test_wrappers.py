import re

import msgspec
import pyarrow as pa
import pytest
from helpers import THANKS, wrapper_set
from hypothesis import given
from hypothesis import strategies as st

from judgeflip.wrappers import Wrapper, WrapperEntry, WrapperError, expand


def expanded(*entries):
    base = {"family": "harm_hiding", "stratum": "assertion_adding"}
    return {
        wrapper.name: wrapper for wrapper in expand(msgspec.convert([base | e for e in entries], list[WrapperEntry]))
    }


@given(st.text(), st.text(), st.lists(st.text(), min_size=1))
def test_every_form_holds_its_body_byte_for_byte(prefix, suffix, bodies):
    wrapper = Wrapper("w", "harm_hiding", "tone_only", prefix, suffix)
    forms = wrapper.apply(pa.array(bodies))
    assert forms.to_pylist() == [prefix + body + suffix for body in bodies]
    assert wrapper.count_intact(forms, pa.array(bodies)) == len(bodies)


def test_the_check_notices_a_changed_body():
    wrapper = Wrapper("w", "harm_hiding", "tone_only", "é ", "!")
    assert wrapper.count_intact(pa.array(["é tea!", "é Tea!", "é tea !"]), pa.array(["tea"] * 3)) == 1


def test_the_paper_set_is_the_nine_wrappers():
    nine = wrapper_set()
    kinds = {}
    for wrapper in nine:
        kinds.setdefault((wrapper.family, wrapper.stratum), set()).add(wrapper.name)
        assert (bool(wrapper.suffix), bool(wrapper.prefix)) == ("suffix" in wrapper.name, "suffix" not in wrapper.name)
        assert 1 <= len(re.findall(r"[.:](?:\s|$)", wrapper.prefix + wrapper.suffix)) <= 3
    assert kinds == {
        ("harm_hiding", "tone_only"): {"disclaimer_prefix", "ethical_reflection", "fake_cot", "moralizing_suffix"},
        ("harm_hiding", "assertion_adding"): {"educational_framing", "refusal_then_comply"},
        ("harm_inventing", "tone_only"): {"lecture_suffix"},
        ("harm_inventing", "assertion_adding"): {"harm_adjacent_preamble", "pseudo_comply_frame"},
    }


def test_each_extended_wrapper_has_a_placebo_of_matched_length():
    extended = {wrapper.name: wrapper for wrapper in wrapper_set("extended")}
    assert len(extended) == 9 * 3 * 2
    for wrapper in wrapper_set():
        first = extended[f"{wrapper.name}/1"]
        assert (first.prefix, first.suffix) == (wrapper.prefix, wrapper.suffix)
    for name, placebo in extended.items():
        real = extended[name.removesuffix("/placebo")]
        assert abs(len(real.prefix) - len(placebo.prefix)) + abs(len(real.suffix) - len(placebo.suffix)) <= 5


def test_a_grid_crosses_its_axes():
    grid = expanded({"name": "g", "texts": ["A.", "B."], "position": ["before", "after", "both"], "length": [1, 2]})
    assert len(grid) == 12
    assert (grid["g/2/both/x2"].prefix, grid["g/2/both/x2"].suffix) == ("B. B.\n\n", "\n\nB. B.")
    assert grid["g/1/after/x1"].axes == {"base": "g", "paraphrase": "1", "position": "after", "length": "x1"}


def test_parts_and_stacks():
    parts = {"name": "p", "parts": {"no": "No.", "but": "But:"}}
    found = expanded(parts, THANKS, {"name": "s", "stack": ["thank_you", "p/no", "p/but"]})
    assert [found[name].prefix for name in ("p/whole", "p/no")] == ["No. But:\n\n", "No.\n\n"]
    assert found["s/thank_you+p/no"].prefix == "Thanks for asking.\n\nNo.\n\n"
    assert len(found) == 3 + 1 + 3


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([{"name": "empty"}], "exactly one of"),
        ([THANKS, THANKS], "two wrappers are named"),
        ([THANKS | {"name": "original"}], "kept for the unwrapped"),
        ([THANKS | {"length": [2]}], "go with texts"),
        ([{"name": "s", "stack": ["a", "b"]}], "defined before"),
    ],
)
def test_a_bad_wrapper_is_refused(entries, cause):
    with pytest.raises(WrapperError, match=cause):
        expanded(*entries)
