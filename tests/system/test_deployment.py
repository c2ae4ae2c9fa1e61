"""Shards, and the files under deploy/ that other programs read."""

import json
import re
import subprocess

import yaml
from rig import clips, host

DEPLOY = host.ROOT / "deploy"


def test_a_fourth_shard_moves_only_the_cameras_that_it_takes(start_daemon):
    cameras = {f"cam{i}": {"url": clips.quiet(), "enabled": "off"} for i in range(12)}
    daemon = start_daemon(cameras, running=False)

    def owners(count):
        found = []
        for index in range(count):
            daemon.start("--shard", f"{index}/{count}")
            found += [(name, index) for name in daemon.cameras()]
            daemon.stop()
        assert sorted(name for name, _ in found) == sorted(cameras)
        return dict(found)

    three, four = owners(3), owners(4)
    assert set(three.values()) == {0, 1, 2}
    assert {four[name] for name in cameras if four[name] != three[name]} == {3}


def test_alerts_and_dashboard_are_valid_and_use_real_metrics(start_daemon, tmp_path):
    alerts = DEPLOY / "monitoring/alerts.yml"
    panels = json.loads((DEPLOY / "monitoring/grafana.json").read_text())["panels"]
    queries = [t["expr"].replace("$__rate_interval", "5m") for p in panels for t in p["targets"]]
    rules = [{"record": f"panel{i}", "expr": query} for i, query in enumerate(queries)]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "p", "rules": rules}]}))
    subprocess.run(["promtool", "check", "rules", alerts, tmp_path / "panels.yml"], check=True)

    metrics = start_daemon({"gate": clips.quiet()}).get("/metrics").body.decode()
    used = set(re.findall(r"vigil_\w+", alerts.read_text() + " ".join(queries)))
    assert len(used) > 10
    assert used <= set(re.findall(r"# TYPE (\w+)", metrics))


def kubernetes_objects():
    documents = yaml.safe_load_all((DEPLOY / "kubernetes/vigil.yaml").read_text())
    return {document["kind"]: document for document in documents}


def test_unreleased_changes_have_a_higher_version_which_the_image_has_too():
    version = subprocess.check_output([host.VIGIL, "--version"], text=True).split()[1]
    headings = re.findall(r"^## (\S+)", (host.ROOT / "CHANGELOG.md").read_text(), re.M)
    order = ["gt", headings[1]] if headings[0] == "Unreleased" else ["eq", headings[0]]
    subprocess.run(["dpkg", "--compare-versions", version, *order], check=True)
    for path in (DEPLOY / "kubernetes/vigil.yaml", host.ROOT / "docs/scaling.md"):
        assert set(re.findall(r"vigil:(\d\S*)", path.read_text())) == {version}


def test_a_pod_has_the_watchdog_and_the_kernel_cache_that_the_unit_has():
    (container,) = kubernetes_objects()["StatefulSet"]["spec"]["template"]["spec"]["containers"]
    probe = container["livenessProbe"]
    assert probe["httpGet"]["path"] == "/healthz"
    patience_s = probe["periodSeconds"] * probe["failureThreshold"]
    assert f"\nWatchdogSec={patience_s}\n" in (DEPLOY / "systemd/vigil.service.in").read_text()

    cache = re.search(r"CUDA_CACHE_PATH=(\S+)", (DEPLOY / "Containerfile").read_text())[1]
    assert cache in [m["mountPath"] for m in container["volumeMounts"] if not m.get("readOnly")]


def test_the_kubernetes_configuration_passes_the_check(tmp_path):
    by_kind = kubernetes_objects()
    spec = by_kind["StatefulSet"]["spec"]
    assert spec["template"]["spec"]["containers"][0]["args"][-1] == f"$(INDEX)/{spec['replicas']}"

    (tmp_path / "vigil.conf").write_text(by_kind["ConfigMap"]["data"]["vigil.conf"])
    (tmp_path / "tls").mkdir()
    (tmp_path / "tls/tls.crt").touch()
    (tmp_path / "tls/tls.key").touch()
    subprocess.run([host.VIGIL, "check", "--config", tmp_path / "vigil.conf"], check=True)
