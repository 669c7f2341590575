"""Encryption of stored secrets, with a key that is kept outside the database."""

import base64
import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import Engine, delete, exists, select

from briefing.errors import BadInput, BriefingError
from briefing.logs import hide
from briefing.store.database import insert_into
from briefing.store.tables.settings import settings

KEY_VARIABLE = "BRIEFING_SECRET_KEY"
SHORTEST_KEY = 32
_FIND_THE_KEY = (
    f"Set {KEY_VARIABLE} to the first server's key, or put its secret.key in place. "
    "If that is lost: briefing doctor --forget-secrets."
)
_PROOF = "key_proof"
_SEALED = "gAAAAA%"
"""How every Fernet token begins."""


class Vault:
    """Its key is `given`, or else the text of `key_file`."""

    def __init__(self, key_file: Path, given: str = "") -> None:
        self.source = KEY_VARIABLE if given else str(key_file)
        self._key_file, self._given = key_file, given
        if self.has_key:
            self._fernet()

    @property
    def has_key(self) -> bool:
        return bool(self._given) or self._key_file.exists()

    def make_first_key(self, db: Engine) -> None:
        """Only for a database that has sealed nothing. In any other, a new key would hide the loss of the old."""
        if not self.has_key:
            with db.connect() as connection:
                if not connection.scalar(select(exists().where(settings.c.value.like(_SEALED)))):
                    self._make_key()

    def seal(self, secret: str) -> str:
        hide(secret)
        return self._fernet().encrypt(secret.encode()).decode()

    def open(self, sealed: str) -> str:
        try:
            secret = self._fernet().decrypt(sealed).decode()
        except InvalidToken:
            raise BriefingError(
                f"A saved secret does not open with {self.source}. Restore the old key, or enter the secret again."
            ) from None
        hide(secret)
        return secret

    def fits(self, db: Engine) -> bool:
        """Whether the database's secrets are sealed with this key. The first key to ask becomes the database's."""
        proof = select(settings.c.value).where(settings.c.name == _PROOF)
        if not self.has_key:
            return False
        with db.begin() as connection:
            if not connection.scalar(proof):
                adding = insert_into(connection, settings).values(name=_PROOF, value=self.seal(""))
                connection.execute(adding.on_conflict_do_nothing())
            return self._opens(connection.execute(proof).scalar_one())

    def require_fit(self, db: Engine) -> None:
        self._fernet()
        if not self.fits(db):
            wrong = f"The key in {self.source} is not the one that seals this database's secrets."
            raise BadInput(f"{wrong} {_FIND_THE_KEY}")

    def adopt(self, db: Engine) -> None:
        """Make this the database's key, and forget the settings that it does not open."""
        if not self.has_key:
            self._make_key()
        with db.begin() as connection:
            sealed = connection.execute(select(settings).where(settings.c.value.like(_SEALED)))
            lost = [name for name, value in sealed if not self._opens(value)]
            connection.execute(delete(settings).where(settings.c.name.in_(lost)))
        self.fits(db)

    def _make_key(self) -> None:
        # Linking a finished file means that two processes starting together end up with one key.
        with tempfile.NamedTemporaryFile("w", dir=self._key_file.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(32))
            draft.flush()
            os.link(draft.name, self._key_file)

    def _opens(self, sealed: str) -> bool:
        with suppress(BriefingError):
            self.open(sealed)
            return True
        return False

    def _fernet(self) -> Fernet:
        """The file is read each time, so that a running server follows a restore that brings another key."""
        if not self.has_key:
            raise BadInput(f"{self.source} is missing. {_FIND_THE_KEY}")
        key = (self._given.encode() or self._key_file.read_bytes()).strip()
        if len(key) < SHORTEST_KEY:
            raise BadInput(f"{self.source} must hold at least {SHORTEST_KEY} random characters: openssl rand -hex 32.")
        return Fernet(base64.urlsafe_b64encode(hashlib.sha256(key).digest()))
