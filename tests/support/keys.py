"""Real SSH keys, for a signed ledger."""

import json
import subprocess


def make_key(folder, name):
    """The private key's file."""
    command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", folder / name]
    subprocess.run(command, check=True)
    return folder / name


def public_line(key):
    return key.with_suffix(".pub").read_text().strip()


def policy_with(key, **settings):
    return {"contracts/pmo.yaml": json.dumps({"pmo": {"signers": [public_line(key)], **settings}})}
