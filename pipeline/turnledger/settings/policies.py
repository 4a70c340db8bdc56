"""[[policies]] and [variance]"""

from dataclasses import asdict
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, PlainSerializer, PlainValidator, ValidationError, model_validator

from turnledger.guard import policy
from turnledger.settings.section import Name, Section, Tokens


def _checked_by(kind: type[policy.Definition]) -> PlainValidator:
    """The guard reads these blocks without pydantic, so they bring their own checks."""

    def check(table: object) -> policy.Definition:
        try:
            return table if isinstance(table, kind) else kind.from_table(table)
        except policy.DefinitionError as error:
            raise ValidationError.from_exception_data(
                kind.__name__,
                [
                    {"type": "value_error", "loc": (key,) if key else (), "input": None, "ctx": {"error": cause}}
                    for key, cause in error.problems
                ],
            ) from None

    return PlainValidator(check)


PolicyBlock = Annotated[policy.Policy, _checked_by(policy.Policy), PlainSerializer(asdict)]
ModelBlock = Annotated[policy.ModelFacts, _checked_by(policy.ModelFacts), PlainSerializer(asdict)]


class Policy(Section):
    workload: Name | None = None
    model: Name | None = None
    version: Name | None = None
    budget_tokens: Tokens | None = None
    warn_tokens: Tokens | None = None
    compact_tokens: Tokens | None = None
    stop_tokens: Tokens | None = None
    fixed_tokens: Tokens | None = None
    summary_tokens: Tokens | None = None
    context_window_tokens: Tokens | None = None
    anchors: list[Name] = []

    @model_validator(mode="after")
    def _thresholds_rise(self) -> Self:
        names = [
            name
            for name in ("warn_tokens", "compact_tokens", "stop_tokens", "budget_tokens", "context_window_tokens")
            if getattr(self, name) is not None
        ]
        for lower, higher in pairwise(names):
            if getattr(self, lower) > getattr(self, higher):
                raise ValueError(f"has {lower} above {higher}. Lower the first or raise the second.")
        return self


class Baseline(Section):
    workload: Name | None = None
    model: Name | None = None
    estimator: Name | None = None
    bias: Annotated[float, Field(gt=-1, le=1)]


class Variance(Section):
    tolerance: Annotated[float, Field(gt=0, lt=1)] = 0.05
    min_conversations: Annotated[int, Field(ge=5)] = 20
    silent_after_days: Annotated[int, Field(ge=1)] = 2
    late_actual_days: Annotated[int, Field(ge=0)] = 1
    baselines: list[Baseline] = []
