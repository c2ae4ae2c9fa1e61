"""Runs Schemathesis against a daemon of its own on loopback.

    PYTHONPATH=tests /usr/bin/python3 tests/fuzz/api.py [SCHEMATHESIS_ARGUMENT...]

Fails on a server error, and on a reply that /openapi.json does not describe. Installs Schemathesis
from PyPI into the build folder, which needs python3-venv.
The two endless streams are left out.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rig import clips, host
from rig.daemon import Daemon

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,ignored_auth"
)


def install() -> Path:
    folder = host.BUILD / "schemathesis"
    if not (folder / "bin/schemathesis").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", "schemathesis>=4,<5"], check=True)
    return folder / "bin/schemathesis"


def real_names(daemon: Daemon) -> str:
    """Settings for Schemathesis. Names that it makes up get no further than a 404."""
    incident = daemon.get("incidents?camera=yard&order=oldest").json()["incidents"][0]["id"]
    text = f'[parameters]\n"path.camera" = "yard"\n"path.id" = {incident}\n'
    for kind, rule in {"zones": "lawn", "lines": "gate", "ignores": "tree"}.items():
        text += f'[[operations]]\ninclude-path-regex = "/{kind}/"\n'
        text += f'parameters = {{"path.rule" = "{rule}"}}\n'
    return text


def passes(program: Path, daemon: Daemon, token: str, names: str, *choice: str) -> bool:
    settings = daemon.folder / "schemathesis.toml"
    settings.write_text(names)
    command = [
        *(program, "--config-file", settings, "run", f"{daemon.url}/api/v1/openapi.json"),
        *("--url", daemon.url, "--header", f"Authorization: Bearer {token}", "--checks", CHECKS),
        *("--exclude-path-regex", "stream", "--max-examples", "50", "--warnings", "off"),
        *choice,
        *sys.argv[1:],
    ]
    return subprocess.run(command, cwd=daemon.folder, check=False).returncode == 0


def main() -> int:
    program = install()
    yard = {
        "url": clips.walker(size=(160, 120)),
        "tags": "docks",
        "event_hold": "0.5s",
        "zone lawn": {"points": "0.2,0.5 0.8,0.5 0.8,1 0.2,1", "enter": "on"},
        "line gate": {"points": "0.5,0 0.5,1"},
        "ignore tree": {"points": "0,0 0.1,0 0,0.1"},
    }
    with TemporaryDirectory() as scratch:
        daemon = Daemon(Path(scratch), {"yard": yard, "other": yard | {"tags": "north"}})
        daemon.start()
        try:
            daemon.wait_event(ended=True, camera="yard", type="motion")
            real = real_names(daemon)
            limited = daemon.add_token("limited", "admin", "--cameras", "tag:docks")
            results = [
                passes(program, daemon, daemon.token(), real, "--exclude-method", "DELETE"),
                passes(program, daemon, limited, ""),
                passes(program, daemon, limited, real, "--include-method", "DELETE"),
            ]
        finally:
            daemon.stop()
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
