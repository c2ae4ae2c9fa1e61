"""What CMake makes of the libraries and CUDA Toolkits that it finds."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from rig import host

TOOLKIT_FOLDER = "/usr/local/cuda/bin"
NVCC = shutil.which("nvcc", path=f"{TOOLKIT_FOLDER}:{os.environ['PATH']}")


def configure(build, *arguments, **environment):
    """As the scripts do it, so that what they hide is hidden here too."""
    script = '. deploy/common.sh && configure "$@"'
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CUDA", "CMAKE_"))}
    return subprocess.run(
        ["bash", "-euc", script, "-", build, *arguments],
        cwd=host.ROOT,
        env=inherited | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def back_ends(result):
    assert result.returncode == 0, result.stdout
    return re.search(r"^Back ends: (.*)", result.stdout, re.M)[1]


def stand_in_nvcc(folder, release):
    """It tells its version, and compiles nothing."""
    nvcc = folder / "nvcc"
    nvcc.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "tools, release {release}, V0"\n')
    nvcc.chmod(0o755)
    return nvcc


def test_an_old_ffmpeg_is_named_and_a_newer_one_is_then_found(tmp_path):
    old = tmp_path / "libavformat.pc"
    old.write_text("Name: libavformat\nDescription: FFmpeg 4.4\nVersion: 58.76.100\n")
    refused = configure(tmp_path / "build", "-DVIGIL_CUDA=OFF", PKG_CONFIG_PATH=tmp_path)
    assert refused.returncode == 1
    assert "FFmpeg 5.1 or later" in refused.stdout
    assert back_ends(configure(tmp_path / "build")) == "cpu (VIGIL_CUDA is off)"


def test_a_toolkit_that_does_not_work_is_named(tmp_path):
    nvcc = stand_in_nvcc(tmp_path, "12.0")
    assert f"cpu ({nvcc} does not work" in back_ends(configure(tmp_path / "build", CUDACXX=nvcc))


def test_onnx_runtime_can_be_left_out_and_a_wrong_folder_is_named(tmp_path):
    build = tmp_path / "build"
    refused = configure(build, "-DVIGIL_CUDA=OFF", f"-DVIGIL_ONNXRUNTIME={tmp_path}")
    assert refused.returncode == 1
    assert "onnxruntime_c_api.h" in refused.stdout
    assert "Classes: none" in configure(build, "-DVIGIL_ONNXRUNTIME=OFF").stdout
    commands = (build / "compile_commands.json").read_text()
    assert "no_runtime.c" in commands
    assert "onnx_runtime.c" not in commands


@pytest.mark.skipif(not NVCC, reason="needs the CUDA Toolkit")
def test_a_toolkit_installed_later_is_found_and_builds_for_every_card(tmp_path):
    if not re.search(rb"release 1[2-9]", subprocess.check_output([NVCC, "--version"])):
        pytest.skip("needs the CUDA Toolkit 12 or later")
    build, path = tmp_path / "build", os.environ["PATH"].split(":")
    hidden = [folder for folder in [TOOLKIT_FOLDER, *path] if Path(folder, "nvcc").exists()]
    if "/usr/bin" in hidden:
        pytest.skip("a Toolkit in /usr/bin cannot be hidden")
    stand_in_nvcc(tmp_path, "11.8")
    old_first = ":".join([str(tmp_path), *path])
    before = configure(build, f"-DCMAKE_IGNORE_PATH={';'.join(hidden)}", PATH=old_first)
    assert "none was found" in back_ends(before)

    # Version 0.1.0 left this in its build folders.
    failure = "-DCMAKE_CUDA_COMPILER=NOTFOUND"
    after = configure(build, "-DCMAKE_IGNORE_PATH=", failure, PATH=old_first)
    assert back_ends(after).startswith("cuda (Toolkit ")
    commands = json.loads((build / "compile_commands.json").read_text())
    command = next(entry["command"] for entry in commands if entry["file"].endswith(".cu"))
    known = set(subprocess.check_output([NVCC, "--list-gpu-code"], text=True).split())
    wanted = {f"sm_{number}" for number in (75, 80, 86, 90, 100, 120)}
    assert set(re.findall(r"sm_\d+", command)) == wanted & known
    assert "code=[compute_75," in command
