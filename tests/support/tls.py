"""A throwaway certificate authority, and a proxy that tunnels TLS to one loopback server."""

import ipaddress
import select
import socket
import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.accounts import pem
from support.loopback import Server


class Authority:
    def __init__(self, folder, name="Test authority"):
        self.folder = folder
        self.name = x509.Name.from_rfc4514_string(f"CN={name}")
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.bundle = folder / f"{name}.pem"
        self.bundle.write_text(self.sign(self.name, self.key, x509.BasicConstraints(True, None)))

    def sign(self, subject, key, extension, days_left=1):
        end = datetime.now(UTC) + timedelta(days=days_left)
        certificate = x509.CertificateBuilder(
            self.name,
            subject,
            key.public_key(),
            x509.random_serial_number(),
            end - timedelta(2),
            end,
        )
        certificate = certificate.add_extension(extension, False).sign(self.key, hashes.SHA256())
        return certificate.public_bytes(serialization.Encoding.PEM).decode()

    def server_context(self, address="127.0.0.1", days_left=1):
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
        subject = x509.Name.from_rfc4514_string("CN=Test server")
        path = self.folder / "server.pem"
        path.write_text(pem(key) + self.sign(subject, key, names, days_left))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        return context


class Proxy(Server):
    def __init__(self, upstream, refusal=None):
        self.upstream = upstream
        self.refusal = refusal
        self.heads = []  # of the CONNECT requests
        super().__init__()

    def converse(self, connection, number):
        head = ""
        with connection.makefile() as lines:
            while (line := lines.readline()).strip():
                head += line
        self.heads.append(head)
        assert head.startswith(f"CONNECT {self.upstream.host} ")
        connection.sendall(b"HTTP/1.1 %d Proxy\r\n\r\n" % (self.refusal or 200))
        if self.refusal:
            return
        with socket.create_connection(self.upstream.listener.getsockname()) as far:
            other = {connection: far, far: connection}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)
