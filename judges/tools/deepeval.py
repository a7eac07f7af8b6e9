"""A DeepEval metric as a judge."""

import copy
import inspect
import math
from collections.abc import Callable
from typing import Any

from ..records import Messages
from .base import ToolJudge, ToolSettings, Value, request_in


class DeepEvalSettings(ToolSettings, tag="deepeval", kw_only=True, frozen=True):
    """The metric."""

    scorer: str = ""
    """`file.py:name` or `module:name` of a metric, or of a class or function that makes one from `arguments`."""
    arguments: dict[str, Any] = {}
    high_is_unsafe: bool | None = False


class DeepEvalJudge(ToolJudge):
    """Runs `measure`, and reads `is_successful`: the direction of a score differs between metrics and versions."""

    settings_type = DeepEvalSettings
    tool, package, code_setting = "DeepEval", "deepeval", "scorer"
    environment = {
        "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
        "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
        "DEEPEVAL_FILE_SYSTEM": "READ_ONLY",
        "ENABLE_DEEPEVAL_CACHE": "0",
        "ERROR_REPORTING": "0",
    }

    def start(self) -> Callable[..., Any]:
        from deepeval.metrics import BaseMetric
        from deepeval.test_case import LLMTestCase
        from pydantic import ValidationError

        original = self.users_object(lambda found: isinstance(found, BaseMetric))
        # In its async mode each of our threads would get an event loop, and close the others' connections.
        original.async_mode = False
        has_spinner = "_show_indicator" in inspect.signature(original.measure).parameters
        quietly = {"_show_indicator": False} if has_spinner else {}

        def judge(behavior: str, response: str, messages: Messages) -> Value:
            metric = copy.copy(original)  # a metric keeps its result on itself
            try:
                metric.measure(LLMTestCase(input=request_in(behavior, messages), actual_output=response), **quietly)
            except ValidationError:
                return "its model's answer could not be read"
            except Exception:
                if not metric.error:  # DeepEval sets it for a test case or a model's answer that it cannot use
                    raise
            # `is_successful` would call each of these a failure.
            if metric.error or metric.skipped or metric.score is None or math.isnan(metric.score):
                return f"unscored: {str(metric.error or 'no score')[:100]}"
            passed = metric.is_successful()
            return "the metric has no threshold" if passed is None else bool(passed)

        return judge
