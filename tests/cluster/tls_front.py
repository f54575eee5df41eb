"""A front on loopback that asks for TLS, a client's certificate and an API key, as a hosted
Temporal does. The development server has none of these."""

import asyncio
import ipaddress
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import RequestReceived

NAME = "temporal.test"
_REFUSAL = [(":status", "200"), ("content-type", "application/grpc"), ("grpc-status", "16")]


def issue(folder, name, issuer=None):
    """Writes NAME.pem and NAME.key. With no issuer, it is an authority's."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    issuer_name, signer = issuer or (subject, key)
    names = [x509.DNSName(NAME), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    certificate = (
        x509.CertificateBuilder(issuer_name, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.BasicConstraints(ca=issuer is None, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .sign(signer, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
    plain = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / f"{name}.key").write_bytes(key.private_bytes(pem, *plain))
    return subject, key


class TlsFront:
    def __init__(self, folder, behind, api_key):
        authority = issue(folder, "ca")
        for name in ("server", "client"):
            issue(folder, name, authority)
        self._behind, self._bearer = behind.split(":"), f"Bearer {api_key}".encode()
        self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
        self._tls.load_cert_chain(folder / "server.pem", folder / "server.key")
        self._tls.verify_mode = ssl.CERT_REQUIRED
        self._tls.set_alpn_protocols(["h2"])

    def __enter__(self):
        listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(listening)))
        self._thread.start()
        listening.wait(60)
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._ending.set)
        self._thread.join()

    async def _serve(self, listening):
        self._loop, self._ending = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._admit, "127.0.0.1", 0, ssl=self._tls)
        self.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        listening.set()
        await self._ending.wait()
        server.close()

    async def _admit(self, reader, writer):
        """A connection whose first request has the key is passed on whole."""
        http, heard = H2Connection(H2Configuration(client_side=False)), b""
        http.initiate_connection()
        with suppress(OSError, asyncio.CancelledError):
            while data := await reader.read(65536):
                heard += data
                for event in http.receive_data(data):
                    if not isinstance(event, RequestReceived):
                        continue
                    if dict(event.headers).get(b"authorization") == self._bearer:
                        return await self._relay(heard, reader, writer)
                    http.send_headers(event.stream_id, _REFUSAL, end_stream=True)
                    writer.write(http.data_to_send())
        return writer.close()

    async def _relay(self, heard, reader, writer):
        answers, requests = await asyncio.open_connection(*self._behind)
        requests.write(heard)
        await asyncio.gather(_pipe(reader, requests), _pipe(answers, writer))


async def _pipe(reader, writer):
    try:
        while data := await reader.read(65536):
            writer.write(data)
    finally:
        writer.close()
