"""The policies of turnledger.toml, read again whenever the file changes."""

import logging
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from turnledger.errors import TurnledgerError
from turnledger.guard.policy import Definition, DefinitionError, ModelFacts, Policy, PolicyBook

Block = TypeVar("Block", bound=Definition)
Chosen = TypeVar("Chosen")
logger = logging.getLogger("turnledger.guard")


def read_policies(path: Path) -> PolicyBook:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise TurnledgerError(f"{path} cannot be read: {error.strerror}. Name the folder that holds it.") from None
    except (ValueError, RecursionError) as error:
        raise TurnledgerError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    aliases = settings.get("aliases", {})
    if not isinstance(aliases, dict) or not all(isinstance(model, str) for model in aliases.values()):
        raise TurnledgerError(f'{path}: [aliases] must hold lines such as "my-deployment" = "gpt-4o".')
    return PolicyBook(
        _blocks(path, settings, "policies", Policy), _blocks(path, settings, "models", ModelFacts), aliases
    )


def _blocks(path: Path, settings: dict[str, Any], name: str, kind: type[Block]) -> list[Block]:
    tables = settings.get(name, [])
    if not isinstance(tables, list):
        raise TurnledgerError(f"{path}: write [[{name}]], with two pairs of brackets.")
    blocks, problems = [], []
    for place, table in enumerate(tables, start=1):
        try:
            blocks.append(kind.from_table(table))
        except DefinitionError as error:
            problems += [f"{path}: {name}[{place}]{f'.{key}' if key else ''} {cause}" for key, cause in error.problems]
    if problems:
        raise TurnledgerError("\n".join(problems))
    return blocks


class PolicyFile(Generic[Chosen]):
    """A mistake raises at the start. Later it is logged, and the last good choice stays in force."""

    def __init__(self, path: Path, choose: Callable[[PolicyBook], Chosen]) -> None:
        self._path = path
        self._choose = choose
        self._seen = self._signature()
        self._chosen = choose(read_policies(path))

    def _signature(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def latest(self) -> Chosen:
        signature = self._signature()
        if signature != self._seen:
            try:
                self._chosen = self._choose(read_policies(self._path))
            except TurnledgerError as error:
                logger.warning("The earlier policy stays in force. %s", error)
            self._seen = signature
        return self._chosen
