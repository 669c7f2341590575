"""The settings of sign-in, the HTTP API, and how long CRM history is kept."""

import re
from collections.abc import Collection, Mapping
from typing import ClassVar
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from briefing.store.options import Address, Options, Secret

CALLBACK_PATH = "/sign-in/callback"


class Access(Options):
    LABELS: ClassVar[Mapping[str, str]] = {
        "public_url": "The address that your team opens",
        "session_days": "Days that a sign-in lasts",
    }

    public_url: Address = Field("", description="The address at which the team opens this server. Links use it.")
    session_days: int = Field(14, ge=1, le=365, description="How long a sign-in lasts.")
    api_reads_per_minute: int = Field(3_000, ge=1, description="GET requests to the API, for each user.")
    api_writes_per_minute: int = Field(300, ge=1, description="Other requests to the API, for each user.")

    @field_validator("public_url")
    @classmethod
    def _without_path(cls, url: str) -> str:
        if urlsplit(url).path.strip("/"):
            raise ValueError("it must have no path, as in https://briefing.acme.com")
        return url.rstrip("/")


class CrmRetention(Options):
    crm_retention_days: int = Field(
        0, ge=0, le=36_500, description="Our copies of older CRM calls, emails and notes are deleted. 0 keeps all."
    )


class SingleSignOn(Options):
    LABELS: ClassVar[Mapping[str, str]] = {
        "oidc_issuer": "Issuer address",
        "oidc_client": "Client id",
        "oidc_secret": "Client secret",
        "oidc_domains": "Allowed email domains",
    }
    KEY_OF_ADDRESS: ClassVar[Mapping[str, str]] = {"oidc_issuer": "oidc_secret"}
    LIMITS: ClassVar[Collection[str]] = ("oidc_domains",)

    oidc_issuer: Address = Field("", description="The OpenID Connect provider's issuer address.")
    oidc_client: str = Field("", max_length=500, description="The client id that the provider gave.")
    oidc_secret: Secret = Field("", description="The client secret that the provider gave.")
    oidc_domains: str = Field(
        "", max_length=2_000, description="Email domains whose people may join as reps. Empty admits only the invited."
    )

    @classmethod
    def destination(cls, address: str) -> str:
        return _issuer(address).lower()

    @property
    def issuer(self) -> str:
        return _issuer(self.oidc_issuer)

    @property
    def enabled(self) -> bool:
        return bool(self.oidc_issuer and self.oidc_client)

    @property
    def domains(self) -> list[str]:
        return re.findall(r"[^\s,;@]+", self.oidc_domains.lower())


def _issuer(address: str) -> str:
    return address.removesuffix("/.well-known/openid-configuration").rstrip("/")
