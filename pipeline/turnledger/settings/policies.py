"""[[policies]], [[models]] and [variance]"""

from dataclasses import asdict
from typing import Annotated

from pydantic import Field, PlainSerializer, PlainValidator, ValidationError

from turnledger.guard import policy
from turnledger.settings.section import Name, Section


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
