"""[[sources]]"""

import re
from typing import Literal, Self

from pydantic import StrictBool, field_validator, model_validator

from turnledger.errors import did_you_mean
from turnledger.settings.section import Name, Section

LABELS = ("service", "team", "project", "environment", "name", "model_group", "tag")
# Names of fields that hold a person, a credential or content, once split into words.
PRIVATE_NAME = re.compile(
    r"\b((end)?user(id|name)?|e?mail|address|ip|arn|identity|principal|(api)?key|password|secret|phone)\b"
    r"|\b(authorization|cookies?|(access|auth|bearer) token)\b"
    r"|\b(instructions|(input|output) value|tool call (arguments|result))\b"
    r"|\b(prompt|completion|messages?|content|input|output|response)$"
)
STORED_AS_TEXT = ("workload", "team", "conversation_ref", "stream", "task_ref", "request_id", "estimator",
                  "policy_version", "model", "provider", "service_tier", "region")  # fmt: skip


def _refuse_private(name: str) -> None:
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    # LiteLLM files a key's team, organisation and project under the key's name.
    if PRIVATE_NAME.search(re.sub(r"user api key (team|org|project)", r"\1", words)):
        raise ValueError(f"names {name}, but users, keys, addresses and content are never stored. Choose another field")


class Source(Section):
    path: Name
    format: Name | None = None
    workload: Name | None = None
    workload_from: Name | None = None
    provider: Name | None = None
    region: Name | None = None
    billing: Literal["per-token", "subscription", "prepaid"] = "per-token"
    columns: dict[str, Name] = {}
    input_includes_cache: StrictBool | None = None
    output_includes_reasoning: StrictBool | None = None
    endpoint_url: Name | None = None

    @property
    def reader_options(self) -> dict[str, object]:
        """The settings that a reader's SQL sees as variables. A change to one reads the files again."""
        return {
            name: getattr(self, name) for name in ("workload_from", "input_includes_cache", "output_includes_reasoning")
        }

    @field_validator("format")
    @classmethod
    def _is_known(cls, name: str) -> str:
        from turnledger.loading.formats import FORMATS

        if name not in FORMATS:
            raise ValueError(f"is not a known format. {did_you_mean(name, FORMATS)}")
        return name

    @field_validator("workload_from")
    @classmethod
    def _is_a_label(cls, label: str) -> str:
        if label not in LABELS and not re.match(r"tag:.|metadata\..", label):
            raise ValueError(f"is not a label. Write {', '.join(LABELS)}, tag:PREFIX or metadata.KEY")
        _refuse_private(label)
        return label

    @field_validator("columns")
    @classmethod
    def _are_fields(cls, columns: dict[str, str]) -> dict[str, str]:
        from turnledger.loading.formats.mapped import MAPPABLE_FIELDS

        for name, column in columns.items():
            if name not in MAPPABLE_FIELDS:
                raise ValueError(f"has {name}, which is not a cost-event field. {did_you_mean(name, MAPPABLE_FIELDS)}")
            if name in STORED_AS_TEXT:
                _refuse_private(column)
        return columns

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.format == "mapped") != bool(self.columns) and self.format:
            raise ValueError('needs [sources.columns] for the format "mapped", and can have them for no other')
        if self.input_includes_cache is None and any(name.startswith("cache") for name in self.columns):
            raise ValueError(
                "maps a cache column, so it must say whether the input column counts those tokens too: "
                "set input_includes_cache to true (as OpenAI counts) or false (as Anthropic does)"
            )
        return self
