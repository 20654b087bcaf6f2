"""The server's certificate. Renewed files are picked up at the next connection."""

import ssl
from pathlib import Path

import grpc
import structlog

from dateline.server.errors import ApiError, invalid
from dateline.server.settings import Settings

log = structlog.get_logger()


def credentials(settings: Settings) -> grpc.ServerCredentials | None:
    """None when no TLS is asked for."""
    cert, key = settings.tls_cert, settings.tls_key
    if not (cert or key):
        return None
    if not (cert and key):
        raise invalid("BAD_SETTING", "Give both --tls-cert and --tls-key, or neither.")
    seen = _stamp(cert, key)

    def renewed() -> grpc.ServerCertificateConfiguration | None:
        nonlocal seen
        before, seen = seen, _stamp(cert, key)
        try:
            return _load(cert, key) if seen != before else None
        except ApiError as refusal:  # half renewed, perhaps
            log.warning("keeping the old certificate", problem=refusal.message)
            return None

    return grpc.dynamic_ssl_server_credentials(_load(cert, key), renewed)  # type: ignore[arg-type]


def _stamp(*paths: Path) -> list[int]:
    try:
        return [path.stat().st_ctime_ns for path in paths]
    except OSError:
        return []


def _load(cert: Path, key: Path) -> grpc.ServerCertificateConfiguration:
    try:
        pair = key.read_bytes(), cert.read_bytes()
        # gRPC would report a bad pair as a port that it cannot bind.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        message = f"{cert} and {key} must be a PEM certificate and its own key, with no passphrase."
        raise invalid("BAD_CERTIFICATE", message) from None
    except OSError as error:
        raise invalid(
            "BAD_CERTIFICATE", f"Cannot read {error.filename}: {error.strerror}."
        ) from None
    return grpc.ssl_server_certificate_configuration([pair])
