"""Prints the packages that Home Assistant would fetch at its first start, so that it can run
without a network. Run it with Home Assistant's Python."""

import json
import re
from pathlib import Path

from homeassistant import bootstrap

COMPONENTS = Path(bootstrap.__file__).parent / "components"

waiting, seen = {"mqtt", "mobile_app", *bootstrap.DEFAULT_INTEGRATIONS}, set()
while waiting:
    seen.add(domain := waiting.pop())
    manifest = json.loads((COMPONENTS / domain / "manifest.json").read_text())
    waiting |= {*manifest.get("dependencies", ()), *manifest.get("after_dependencies", ())} - seen
    for requirement in manifest.get("requirements", ()):
        # No browser opens the frontend, so any patch of its release will do.
        print(re.sub(r"(-frontend)==(\d+)\..*", r"\1~=\2.0", requirement))
