"""The check of the source's shape refuses each kind of fault."""

import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / ".ci/shape"
SOUND = {
    "base/error.h": "struct error {",
    "gpu/points/cpu/window.h": "struct window {",
    "gpu/points/cuda/window.h": "struct window {",
    "config/load.c": '#include "base/error.h"',
    "api/routes/page.c": '#include "api/http/router.h"',
    "daemon/service/daemon.c": '#include "daemon/notify/notifier.h"',
    "daemon/scene/scene.c": '#include "gpu/vision.h"',
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return subprocess.run([CHECK, root], capture_output=True, text=True)


def test_a_sound_tree_passes(tmp_path):
    result = check(tmp_path, SOUND)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("base/text.c", '#include "config/settings.h"', "may not include config/settings.h"),
        ("gpu/flow/cuda/flow.cu", '#include "base/error.h"', "may not include base/error.h"),
        ("daemon/store/db/sql.c", '#include "api/service.h"', "may not include api/service.h"),
        ("daemon/log.h", '#include "api/service.h"', "may not include api/service.h"),
        ("daemon/notify/mqtt.c", '#include "daemon/service/daemon.h"', "may not include daemon/"),
        ("daemon/scene/view.c", '#include "gpu/image/image.h"', "may not include gpu/image/"),
        ("daemon/scene/view.c", '#include "../../api/service.h"', "may not include ../"),
        ("daemon/other/other.c", '#include "base/error.h"', "daemon/other/ needs a row"),
        ("api/http/router.c", '#include "api/routes/routes.h"', "include each other"),
        ("config/load.h", "struct error {", "struct error is defined in base/error.h and in"),
    ],
)
def test_a_fault_is_named(tmp_path, name, text, complaint):
    result = check(tmp_path, SOUND | {name: text})
    assert result.returncode == 1
    assert complaint in result.stderr
