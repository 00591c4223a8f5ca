"""A certificate authority for one run, which vouches for any host."""

import hashlib
import ipaddress
import ssl
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_CURVE = ec.SECP256R1()
# Some clients refuse a certificate that lasts much longer than a year.
_LIFETIME = timedelta(days=365)
_SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=True,
    key_cert_sign=True,
    crl_sign=True,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    encipher_only=False,
    decipher_only=False,
)


@dataclass(frozen=True, repr=False)
class Authority:
    """Plain data, so that it reaches worker processes through a pipe. Its key is never written to a file."""

    certificate: bytes
    """In PEM."""
    secret: int

    @classmethod
    def create(cls) -> Self:
        key = ec.generate_private_key(_CURVE)
        identifier = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        name = _name(f"replay temporary authority {identifier.digest.hex()[:8]}")
        certificate = (
            _draft(name, name, key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(_SIGNS_CERTIFICATES, critical=True)
            .sign(key, SHA256())
        )
        return cls(certificate.public_bytes(Encoding.PEM), key.private_numbers().private_value)

    @property
    def hashed_name(self) -> str:
        """The file in which OpenSSL looks for this certificate, in a folder of them."""
        # OpenSSL hashes the subject in lower case, as ours already is, without its two opening bytes.
        digest = hashlib.sha1(self._subject.public_bytes()[2:], usedforsecurity=False).digest()
        return f"{digest[3::-1].hex()}.0"

    def issue(self, host: str) -> bytes:
        """A new key and its certificate for `host`, in PEM."""
        key, signer = ec.generate_private_key(_CURVE), ec.derive_private_key(self.secret, _CURVE)
        certificate = (
            _draft(_name("replay frozen web"), self._subject, key)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.SubjectAlternativeName(_alternative_names(host)), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
            .sign(signer, SHA256())
        )
        private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        return private + certificate.public_bytes(Encoding.PEM)

    @property
    def _subject(self) -> x509.Name:
        return x509.load_pem_x509_certificate(self.certificate).subject


@lru_cache(maxsize=1024)
def server_context(authority: Authority, host: str) -> ssl.SSLContext:
    """Answers as whichever host the client names in its greeting, and as `host` if it names none."""

    def choose(connection: ssl.SSLObject | ssl.SSLSocket, name: str | None, _: object) -> None:
        if name:
            connection.context = server_context(authority, name.lower())

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.sni_callback = choose
    context.set_alpn_protocols(["http/1.1"])
    # `ssl` loads keys from files only. This one is readable by the user alone, and gone at once.
    with tempfile.NamedTemporaryFile() as file:
        file.write(authority.issue(host))
        file.flush()
        context.load_cert_chain(file.name)
    return context


def _draft(subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    start = datetime.now(UTC) - timedelta(days=1)
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), start, start + _LIFETIME
    )
    return builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _alternative_names(host: str) -> list[x509.GeneralName]:
    try:
        return [x509.IPAddress(ipaddress.ip_address(host))]
    except ValueError:
        return [x509.DNSName(name) for name in dict.fromkeys([host, host.rstrip(".")])]
