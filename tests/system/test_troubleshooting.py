"""A message that somebody searches for must be on the page, so its headings follow the code."""

import re

from rig import host

VARIABLE = re.compile(r" ?\b(?:HOST|PATH|CAUSE|NxN|N|\d+)\b ?")


def test_every_heading_is_a_real_message():
    folders = ("api", "base", "config", "daemon", "gpu")
    files = [file for name in folders for file in (host.ROOT / name).rglob("*.[ch]*")]
    code = "".join(file.read_text() for file in files if file.suffix in (".c", ".cu", ".h"))
    code = re.sub(r'"\s*\n\s*"', "", code)  # joins the parts of a long string
    page = (host.ROOT / "docs/troubleshooting.md").read_text().split("## Without a message")[0]
    messages = " · ".join(re.findall(r"^### (.*)", page, re.M)).split(" · ")
    assert len(messages) > 40
    assert [part for text in messages for part in VARIABLE.split(text) if part not in code] == []
