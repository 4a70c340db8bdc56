"""Keeps addresses and other text out of an event's references."""

import hmac
import logging
import os
import re
import secrets
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile

KEY_VARIABLE = "TURNLEDGER_GUARD_KEY"
KEY_FILE = ".guard-key"

_OPAQUE = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_:=+-]{0,127}")
logger = logging.getLogger("turnledger.guard")


class References:
    def __init__(self, project_dir: Path) -> None:
        self._key_path = project_dir / KEY_FILE

    def opaque(self, reference: object) -> str | None:
        """An id as it is; anything else as a keyed hash, against which no guess can be checked."""
        if reference is None:
            return None
        text = str(reference)
        if _OPAQUE.fullmatch(text):
            return text
        return "g_" + hmac.new(self._key, text.encode(errors="replace"), "sha256").hexdigest()[:32]

    @property
    def has_key(self) -> bool:
        return bool(os.environ.get(KEY_VARIABLE)) or self._key_path.exists()

    @cached_property
    def _key(self) -> bytes:
        if stated := os.environ.get(KEY_VARIABLE):
            return os.fsencode(stated)
        fresh = secrets.token_hex(32).encode()
        # Linked into place whole, so that processes which start together all take the first one's.
        with suppress(OSError), NamedTemporaryFile(dir=self._key_path.parent, buffering=0) as draft:
            draft.write(fresh)
            os.link(draft.name, self._key_path)
        try:
            return self._key_path.read_bytes()
        except OSError as error:
            logger.warning(
                "Cannot keep %s (%s), so hashed references differ between processes. Set %s.",
                self._key_path,
                error.strerror,
                KEY_VARIABLE,
            )
            return fresh
