"""A certificate for 127.0.0.1 that nobody trusts."""

import ssl
import subprocess


def self_signed(pem):
    """Writes the certificate and its key to `pem`, and returns a server's context for them."""
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    options = ["subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run([*request.split(), *options], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    return tls
