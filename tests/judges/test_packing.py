from hypothesis import given
from hypothesis import strategies as st

from judgeflip.judges.local.packing import packs


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=12), min_size=1, max_size=20), st.integers(1, 40))
def test_each_prompts_last_token_sees_exactly_that_prompt(prompts, size):
    seen = {}
    for pack in packs(prompts, size):
        ends = pack.subtree_ends()
        for index, last in zip(pack.prompts, pack.last_tokens, strict=True):
            visible = [at for at in range(last + 1) if last < ends[at]]
            assert [pack.depths[at] for at in visible] == list(range(len(visible)))
            seen[index] = [pack.tokens[at] for at in visible]
    assert seen == dict(enumerate(prompts))


def test_a_shared_prefix_is_held_once():
    (pack,) = packs([[1, 2, 3, 9], [1, 2, 3, 4, 9], [1, 2, 5]], 100)
    assert len(pack.tokens) == 7
