#!/usr/bin/python3
"""Has a released vigil write a small store, for tests/system/test_upgrade.py.

    PYTHONPATH=tests tests/stores/make.py PROGRAM tests/stores/format-N.tar.xz

The archive holds `storage/` and `answers.json`, which is what that program said of it.
"""

import json
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from rig import evidence, host
from rig.daemon import Daemon


def make(archive: Path, folder: Path) -> None:
    daemon = Daemon(folder, {"gate": {**evidence.busy_camera(), "analysis_height": 120}})
    daemon.start()
    host.wait_until(lambda: len(daemon.events()) >= 10, "two walks")
    daemon.stop()
    daemon.write_camera("gate", {**evidence.busy_camera(), "enabled": "off"})
    daemon.start()
    (folder / "answers.json").write_text(json.dumps(evidence.describe_history(daemon, "gate")))
    daemon.stop()

    def without_secrets(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return None if member.name.endswith(".token") else member

    with tarfile.open(archive, "w:xz") as tar:
        for name in ("storage", "answers.json"):
            tar.add(folder / name, name, filter=without_secrets)


if __name__ == "__main__":
    host.VIGIL = Path(sys.argv[1])
    with TemporaryDirectory() as scratch:
        make(Path(sys.argv[2]), Path(scratch))
