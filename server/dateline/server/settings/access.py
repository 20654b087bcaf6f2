"""Settings for who may call, and how often."""

from ipaddress import ip_address
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr, model_validator

# Public-key algorithms alone: with a shared-secret one, the published key would sign tokens.
Algorithm = Literal[
    "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"
]


class AccessSettings(BaseModel):
    admin_key: SecretStr = Field(
        SecretStr(""),
        description="16 to 256 characters. When empty, one is generated into the data folder.",
    )
    anonymous_signups: bool = Field(True, description="Whether CreateReader works with no token.")
    signups_per_hour: int = Field(
        3600, ge=1, description="Anonymous sign-ups from one address, in each process."
    )
    proxy_hops: int = Field(
        0,
        ge=0,
        le=8,
        description="How many of your proxies add to x-forwarded-for. With 0, it is ignored.",
    )
    reader_calls_per_minute: int = Field(
        3000, ge=100, description="Calls by one reader, in each process."
    )
    reader_events_per_hour: int = Field(
        100_000, ge=1000, description="Events that one reader may send, in each process."
    )
    reader_events_per_day: int = Field(
        5000, ge=100, description="The same, in the long run. Twenty days' worth may come at once."
    )
    max_calls: int = Field(
        512, ge=4, description="Calls in progress in each process; half of them may be writes."
    )
    stall_seconds: float = Field(
        60, gt=0, description="A call is cancelled when one message takes this long to travel."
    )
    oidc_issuer: str = Field("", description="The `iss` of the OIDC tokens to accept.")
    oidc_audience: str = Field("", description="The `aud` that those tokens must have.")
    oidc_jwks_url: str = Field("", description="Where the issuer publishes its keys (https).")
    oidc_algorithms: list[Algorithm] = Field(
        ["RS256", "ES256"], min_length=1, description="How those tokens may be signed."
    )

    @model_validator(mode="after")
    def _oidc_is_whole(self) -> Self:
        parts = self.oidc_issuer, self.oidc_audience, self.oidc_jwks_url
        if any(parts) and not all(parts):
            raise ValueError("Set oidc_issuer, oidc_audience and oidc_jwks_url together.")
        if self.oidc_jwks_url and not _is_trustworthy(self.oidc_jwks_url):
            raise ValueError("oidc_jwks_url must start with https://, unless it is on loopback.")
        return self


def _is_trustworthy(url: str) -> bool:
    parts = urlsplit(url)
    if parts.scheme != "http":
        return parts.scheme == "https"
    try:
        return parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False
