"""A throwaway certificate authority."""

import datetime
import ipaddress

import grpc
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


def typed(name):
    if not isinstance(name, str):
        return name
    return x509.UniformResourceIdentifier(name) if "://" in name else x509.DNSName(name)


class Authority:
    def __init__(self):
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name.from_rfc4514_string(f"CN=test-{x509.random_serial_number():x}")
        self.pem = self._sign(self._name, self._key, x509.BasicConstraints(True, None))

    def _sign(self, subject, key, extension, until=None):
        now = datetime.datetime.now(datetime.UTC)
        day = datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(
            self._name,
            subject,
            key.public_key(),
            x509.random_serial_number(),
            now - day,
            until or now + day,
        )
        signed = builder.add_extension(extension, False).sign(self._key, hashes.SHA256())
        return signed.public_bytes(PEM).decode()

    def issue(self, *names, key=None, until=None):
        """Returns a certificate for the names and 127.0.0.1, and its key."""
        key = key or ec.generate_private_key(ec.SECP256R1())
        alternatives = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), *map(typed, names)]
        subject = x509.Name.from_rfc4514_string("CN=leaf")
        certificate = self._sign(subject, key, x509.SubjectAlternativeName(alternatives), until)
        encoding = (PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        return certificate, key.private_bytes(*encoding).decode()

    def credentials(self, identity=None):
        """Trusts this authority, and presents what `issue` returned."""
        certificate, key = [part.encode() for part in identity] if identity else (None, None)
        return grpc.ssl_channel_credentials(self.pem.encode(), key, certificate)
