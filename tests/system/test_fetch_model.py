"""deploy/fetch-model, against a mirror in a folder."""

import hashlib
import os
import re
import subprocess

from rig import host

SCRIPT = (host.ROOT / "deploy/fetch-model").read_text()


def test_only_the_pinned_file_is_kept(tmp_path):
    published = tmp_path / "mirror" / re.search(r"^name=(.*)", SCRIPT, re.M)[1]
    published.parent.mkdir(parents=True)
    script, target = tmp_path / "fetch", tmp_path / "my models" / "model.onnx"
    pin = f"sha256={hashlib.sha256(b'the model').hexdigest()}"
    script.write_text(re.sub(r"^sha256=[0-9a-f]{64}$", pin, SCRIPT, flags=re.M))

    def fetch():
        mirror = {"HF_ENDPOINT": (tmp_path / "mirror").as_uri()}
        command = ["bash", script, target]
        result = subprocess.run(command, env=os.environ | mirror, capture_output=True, text=True)
        return result.returncode, result.stderr

    status, said = fetch()
    assert (status, said.count("\n")) == (1, 1)
    assert "cannot download the model" in said
    published.write_bytes(b"another")
    assert "its SHA-256 is not" in fetch()[1]
    assert list(target.parent.iterdir()) == []

    published.write_bytes(b"the model")
    assert fetch() == (0, "")
    published.unlink()
    assert fetch() == (0, "")
    assert [file.read_bytes() for file in target.parent.iterdir()] == [b"the model"]

    target.write_bytes(b"my own")
    assert fetch()[0] == 1
    assert target.read_bytes() == b"my own"
