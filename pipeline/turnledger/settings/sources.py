"""[[sources]]"""

from typing import Literal

from pydantic import field_validator

from turnledger.errors import did_you_mean
from turnledger.settings.section import Name, Section


class Source(Section):
    path: Name
    format: Name | None = None
    workload: Name | None = None
    provider: Name | None = None
    region: Name | None = None
    billing: Literal["per-token", "subscription", "prepaid"] = "per-token"

    @field_validator("format")
    @classmethod
    def _is_known(cls, name: str) -> str:
        from turnledger.loading.formats import FORMATS

        if name not in FORMATS:
            raise ValueError(f"is not a known format. {did_you_mean(name, FORMATS)}")
        return name
