"""The [spark] section, which counts only with engine = "spark"."""

import re

from pydantic import field_validator

from turnledger.settings.section import Section

MASTER = re.compile(r"local(\[(\*|[1-9]\d*)\])?|yarn|k8s://\S+|spark://[^\s/]+:\d+|sc://[^\s/]+(/\S*)?")


class Spark(Section):
    master: str = "local[*]"
    storage: str = "spark-storage"
    read_on_workers: bool = False
    config: dict[str, str | bool | int] = {}

    @field_validator("master")
    @classmethod
    def _is_an_address(cls, master: str) -> str:
        if not MASTER.fullmatch(master):
            raise ValueError("is not a Spark address. Write spark://HOST:7077, sc://HOST:15002 or local[*].")
        return master

    @field_validator("storage")
    @classmethod
    def _is_a_folder(cls, storage: str) -> str:
        if "://" in storage or not storage.strip():
            raise ValueError("is not a folder. Give one that this machine and every worker mount at the same path.")
        return storage

    @field_validator("config", mode="before")
    @classmethod
    def _names_are_whole(cls, config: object) -> object:
        """TOML reads spark.executor.memory = "8g" as tables within tables unless the name is in quotes."""
        if not isinstance(config, dict):
            return config
        flat: dict[str, object] = {}
        for name, value in config.items():
            inner = cls._names_are_whole(value)
            flat |= {f"{name}.{key}": item for key, item in inner.items()} if isinstance(inner, dict) else {name: value}
        return flat
