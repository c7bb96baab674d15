"""Throwaway certificates and NATS credentials, signed by openssl."""

import base64
import binascii
import json
import subprocess


def openssl(*arguments):
    return subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True).stdout


def certificate(folder, name, hosts="DNS:localhost,IP:127.0.0.1"):
    """The files of a self-signed certificate, which is its own authority, and of its key."""
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    openssl("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
            "-subj", f"/CN={name}", "-addext", f"subjectAltName={hosts}", "-days", 1,
            "-out", cert, "-keyout", key)
    return cert, key


def nkey_text(data):
    checked = data + binascii.crc_hqx(data, 0).to_bytes(2, "little")
    return base64.b32encode(checked).decode().rstrip("=")


def url_safe(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Nkey:
    """An Ed25519 key as NATS writes it: its first letter tells an operator, account or user."""

    def __init__(self, file, kind):
        self.file, self.kind = file, kind
        letter = ord(kind[0].upper()) - ord("A")
        openssl("genpkey", "-algorithm", "ed25519", "-out", file)
        secret = openssl("pkey", "-in", file, "-outform", "DER")[-32:]
        public = openssl("pkey", "-in", file, "-outform", "DER", "-pubout")[-32:]
        self.public = nkey_text(bytes([letter << 3]) + public)
        seed_prefix = (ord("S") - ord("A")) << 11 | letter << 6
        self.seed = nkey_text(seed_prefix.to_bytes(2, "big") + secret)

    def vouch_for(self, subject, **facts):
        """A JWT."""
        claims = {"iss": self.public, "sub": subject.public,
                  "nats": {"type": subject.kind, "version": 2, **facts}}
        signed = ".".join(url_safe(json.dumps(part).encode())
                          for part in ({"typ": "JWT", "alg": "ed25519-nkey"}, claims))
        message = self.file.with_suffix(".message")
        message.write_text(signed)
        signature = openssl("pkeyutl", "-sign", "-rawin", "-inkey", self.file, "-in", message)
        return f"{signed}.{url_safe(signature)}"


def operator_and_user(folder):
    """The configuration of a NATS that trusts an operator, and the .creds file of a user there."""
    operator, system, account, user = (
        Nkey(folder / f"{i}.nkey", kind)
        for i, kind in enumerate(["operator", "account", "account", "user"]))
    free = dict.fromkeys(["subs", "data", "payload"], -1)
    limits = {**free, **dict.fromkeys(["conn", "mem_storage", "streams", "consumer"], -1)}
    creds = folder / "user.creds"
    creds.write_text("".join(
        f"-----BEGIN {title}-----\n{text}\n------END {title}------\n" for title, text in
        [("NATS USER JWT", account.vouch_for(user, **free)), ("USER NKEY SEED", user.seed)]))
    return f"""
        operator: {operator.vouch_for(operator)}
        system_account: {system.public}
        resolver: MEMORY
        resolver_preload: {{
            {system.public}: {operator.vouch_for(system)}
            {account.public}: {operator.vouch_for(account, limits=limits)}
        }}""", creds
