"""Older EKS clusters have a CA with no key identifiers, which Python refuses by default from 3.13."""

import asyncio
import json
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from aiohttp import ClientSession, ClientSSLError, web
from aiohttp.test_utils import RawTestServer
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from toolserving.cli import _connection
from toolserving.cli._failures import Unreachable
from toolserving.controller.client import Client
from toolserving.controller.watch import ConnectionInfo


def certificate(name, key, signer, extension):
    now, subject, issuer = datetime.now(UTC), *(x509.Name.from_rfc4514_string(f"CN={it}") for it in (name, "ca"))
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    return builder.add_extension(extension, True).sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def as_on_python_3_13(make):
    def strict(*args, **options):
        context = make(*args, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    return strict


async def test_all_three_clients_accept_it_and_still_refuse_another_authority(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(ssl, "create_default_context", as_on_python_3_13(ssl.create_default_context))
    monkeypatch.setattr(_connection, "create_urllib3_context", as_on_python_3_13(_connection.create_urllib3_context))
    authority, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    ca, pem, kubeconfig = tmp_path / "ca.pem", tmp_path / "server.pem", tmp_path / "kubeconfig"
    ca.write_bytes(certificate("ca", authority, authority, x509.BasicConstraints(True, None)))
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    pem.write_bytes(certificate("server", key, authority, address) + key.private_bytes(*form))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)

    async def answer(_):
        return web.json_response({"reached": True})

    server = RawTestServer(answer)
    await server.start_server(ssl=tls)
    async with server, ClientSession() as session:
        url = str(server.make_url(""))
        clusters = [{"name": "old", "cluster": {"server": url, "certificate-authority": str(ca)}}]
        contexts = [{"name": "old", "context": {"cluster": "old", "user": "old"}}]
        config = {"clusters": clusters, "contexts": contexts, "users": [{"name": "old", "user": {"token": "t"}}]}
        kubeconfig.write_text(json.dumps(config | {"current-context": "old"}))

        def ask_as_a_command():
            return asyncio.to_thread(_connection.Connection(kubeconfig, None, 30).get, "/version")

        with pytest.raises(ClientSSLError, match="Key Identifier"):
            await session.get(url, ssl=ssl.create_default_context(cafile=ca))
        assert (await session.get(url, ssl=ConnectionInfo(server=url, ca_path=str(ca)).as_ssl_context())).ok
        async with Client(kubeconfig, None) as client:
            assert await client.get("Pod", "default", "any")
        assert await ask_as_a_command()

        ca.write_bytes(certificate("ca", key, key, x509.BasicConstraints(True, None)))
        with pytest.raises(Unreachable, match="certificate"):
            await ask_as_a_command()
