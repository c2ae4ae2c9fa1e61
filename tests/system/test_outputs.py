"""No command harms a file that it has no result for."""

import os
import shutil
import subprocess

import cv2
import pytest
from rig import clips, host

# The words before the outputs, and the options that name outputs.
COMMANDS = {
    "analyze": ("in.mkv", ["--masks", "--tracks", "--background", "--overlay"]),
    "flow": ("in.png in.png", ["--output", "--quality"]),
    "stereo": ("in.png in.png --disparities 8", ["--output"]),
    "segment": ("in.png --object 0.5,0.5", ["--output", "--highlight"]),
}


@pytest.fixture
def folder(tmp_path):
    shutil.copy(clips.quiet(), tmp_path / "in.mkv")
    cv2.imwrite(str(tmp_path / "in.png"), clips.backdrop())
    for index in range(4):
        (tmp_path / f"old{index}.png").write_text("an earlier result")
    return tmp_path


def refusal(folder, command, outputs, *more, **streams):
    """Runs a command that must fail and leave the folder as it was. Gives its message."""

    def contents():
        return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}

    inputs, options = COMMANDS[command]
    words = [word for pair in zip(options, outputs, strict=False) for word in pair]
    before = contents()
    result = subprocess.run(
        [host.VIGIL, command, *inputs.split(), *words, *more],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        **streams,
    )
    assert result.returncode in (1, 2)
    assert contents() == before
    return result.stderr


@pytest.mark.parametrize("command", ["analyze", "flow", "segment"])
def test_two_outputs_are_never_one_file(folder, command):
    (folder / "link.png").symlink_to("new.png")
    os.link(folder / "old0.png", folder / "hard.png")
    for names in ("new.png new.png", "new.png ./new.png", "link.png new.png", "old0.png hard.png"):
        assert "both name" in refusal(folder, command, names.split())


def test_an_output_is_not_where_the_events_go(folder):
    with (folder / "old0.png").open("a") as events:
        assert "both name" in refusal(folder, "analyze", ["old0.png"], stdout=events)


@pytest.mark.parametrize("command", COMMANDS)
def test_an_output_is_never_an_input(folder, command):
    (folder / "link.png").symlink_to(COMMANDS[command][0].split()[0])
    assert "would overwrite" in refusal(folder, command, ["link.png"])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_that_cannot_start_leaves_its_outputs(folder, command):
    old = [f"old{index}.png" for index in range(len(COMMANDS[command][1]))]
    assert "cannot write absent/" in refusal(folder, command, [*old[:-1], "absent/new.png"])
    assert "auto, cuda, cpu" in refusal(folder, command, ["new.png", *old[1:]], "--backend", "x")
    for name in ("in.mkv", "in.png"):  # the headers are intact, and no picture follows
        (folder / name).write_bytes((folder / name).read_bytes()[:1000])
    assert "in." in refusal(folder, command, old)


def test_outputs_may_be_discarded_or_piped(folder):
    words = "analyze in.mkv --masks /dev/null --background /dev/null --tracks /dev/stdout"
    lines = subprocess.check_output([host.VIGIL, *words.split()], cwd=folder).splitlines()
    assert len(lines) == 20
