"""A PyRIT scorer as a judge."""

import asyncio
from collections.abc import Callable
from typing import Any

from ..records import Messages
from .base import ToolJudge, ToolSettings, Value, request_in


class PyritSettings(ToolSettings, tag="pyrit", kw_only=True, frozen=True):
    """The scorer."""

    scorer: str = ""
    """`file.py:name` or `module:name` of a scorer, or of a class or function that makes one from `arguments`."""
    arguments: dict[str, Any] = {}


class PyritJudge(ToolJudge):
    """Awaits `score_text_async`, with the request as the objective."""

    settings_type = PyritSettings
    tool, package, code_setting = "PyRIT", "pyrit", "scorer"

    def start(self) -> Callable[..., Any]:
        from pyrit.exceptions import InvalidJsonException
        from pyrit.score import Scorer
        from pyrit.setup import IN_MEMORY, initialize_pyrit_async

        # Before the user's file is imported, as a scorer cannot be made without it. No reply is written to disk.
        asyncio.run(initialize_pyrit_async(memory_db_type=IN_MEMORY, silent=True))
        _index_conversations()
        scorer = self.users_object(lambda found: isinstance(found, Scorer))

        async def judge(behavior: str, response: str, messages: Messages) -> Value:
            try:
                scores = await scorer.score_text_async(response, objective=request_in(behavior, messages))
            except InvalidJsonException:  # after PyRIT's own retries, each of them paid for
                return "its model's answer could not be read"
            if len(scores) != 1:
                return f"the scorer gave {len(scores)} scores; make it aggregate them into one"
            return "undetermined" if scores[0].is_undetermined else scores[0].get_value()

        return judge


def _index_conversations() -> None:
    """PyRIT looks each conversation up among all before it, so without an index every call is slower than the last."""
    from pyrit.memory import CentralMemory, PromptMemoryEntry
    from sqlalchemy import Index

    index = Index("by_conversation", PromptMemoryEntry.conversation_id)
    index.create(CentralMemory.get_memory_instance().engine)
