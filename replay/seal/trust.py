"""The bundle of certificates that programs are told to trust."""

import os
import re
import ssl
from contextlib import suppress
from pathlib import Path

import certifi

from replay.seal.authority import Authority

BUNDLE_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "HTTPLIB2_CA_CERTS",
    "GIT_SSL_CAINFO",
)
SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)
CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")


def write_bundle(authority: Authority, folder: Path) -> Path:
    """The bundle replaces a program's own, so it also holds all that the user trusts already."""
    own = [os.environ.get(name) for name in BUNDLE_VARIABLES]
    sources = [*own, ssl.get_default_verify_paths().cafile, *SYSTEM_BUNDLES, certifi.where()]
    certificates = [authority.certificate.strip()]
    for source in dict.fromkeys(filter(None, sources)):
        with suppress(OSError):
            certificates += CERTIFICATE.findall(Path(source).read_bytes())
    bundle = folder / "ca-bundle.pem"
    bundle.write_bytes(b"\n".join(dict.fromkeys(certificates)) + b"\n")
    return bundle


def trust_variables(bundle: Path) -> dict[str, str]:
    return dict.fromkeys(BUNDLE_VARIABLES, str(bundle))
