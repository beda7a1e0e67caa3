import signal
import socket
import subprocess
import sys

import pytest

from support.commands import BIN, t2a
from support.dashboard import Client, serving
from t2a.web.app import ROUTES
from t2a.web.guard import local_url

POLICY = {"key": "decay_rate", "value": "0.05"}


def test_the_token_moves_from_the_url_into_a_cookie_of_this_port(site):
    reply = site.send("GET", f"/memory?q=port&{site.parts.query}", Cookie=None)
    assert (reply.status, reply.headers["location"]) == (303, "/memory?q=port")
    name, *attributes = reply.headers["set-cookie"].lower().split("; ")
    assert name.startswith(f"t2a_token_{site.parts.port}=")
    assert {"httponly", "samesite=strict"} <= set(attributes)


def test_no_route_answers_without_the_token(site, home):
    wrong = f"t2a_token_{site.parts.port}=wrong\xe9"
    for method, path, _ in ROUTES:
        for cookie in (None, wrong):
            reply = site.send(method, path.format(name="x") + "?token=%C3%A9", POLICY, Cookie=cookie)
            assert reply.status == 401, path
            assert str(home) not in reply.html
    assert not home.exists()


def test_the_token_of_one_dashboard_does_not_open_another(site, workflow, project):
    with serving(workflow, project) as other:
        assert other.send("GET", f"/?{site.parts.query}", Cookie=site.cookie).status == 401


def test_only_loopback_names_are_served_even_with_the_token(site):
    for host in ("example.test", "127.0.0.1.example.test", "localhost@example.test"):
        assert site.send("GET", "/", Host=f"{host}:{site.parts.port}").status == 403
    assert site.send("GET", "/", Host="localhost:9000").status == 200


def test_a_change_must_come_from_the_dashboards_own_origin(site, home):
    for origin in (None, "null", "http://example.test", "http://127.0.0.1:1", site.origin + ".example.test"):
        assert site.send("POST", "/policy", POLICY, Origin=origin).status == 403
    assert not home.exists()
    assert site.send("POST", "/policy", POLICY).status == 303


def test_a_get_changes_nothing(site, memory, workflow):
    verdict = memory.add("Use pnpm here.")
    query = f"?action=forget&task={verdict.task_id}&key=decay_rate&value=0.05&request=Fix+it&scopes=src"
    for _, path, _ in ROUTES:
        site.send("GET", path.format(name=verdict.details["memory_id"]) + query)
    assert workflow.read(lambda view: view.head().id) == verdict.details["event_id"]


def test_every_kind_of_answer_carries_the_content_security_policy(site):
    replies = [site.send("GET", path) for path in ("/", "/nowhere", "/static/style.css", "/undo")]
    replies += [site.send("GET", "/", Cookie=None), site.send("GET", "/", Host="example.test")]
    assert [reply.status for reply in replies] == [200, 404, 200, 405, 401, 403]
    for reply in replies:
        policy = reply.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy and "script" not in policy
        assert reply.headers["cache-control"] == "no-store"


@pytest.mark.parametrize("target", ["//example.test", "/\\example.test", "http://example.test", "/\t/x", ""])
def test_a_form_never_leads_to_another_site(target):
    assert local_url(target) == "/"


def test_an_oversized_form_is_refused_whole(site, home):
    assert "1 MiB" in site.post("/policy", 413, **POLICY, padding="x" * (1 << 20)).text
    assert not home.exists()


def test_serve_prints_a_working_url_and_stops_cleanly_on_ctrl_c(home):
    command = [BIN / "t2a", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            client = Client(server.stdout.readline().strip())
            assert client.parts.hostname == "127.0.0.1"
            assert "Nothing has been recorded yet" in client.get("/").text
            server.send_signal(signal.SIGINT)
            out, err = server.communicate(timeout=30)
        finally:
            server.kill()
    assert (server.returncode, out, len(err.splitlines())) == (0, "", 1)


def test_a_port_in_use_is_explained(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = t2a("serve", "--port", taken.getsockname()[1], code=2).err
    assert "another program is using it" in error and "--port 0" in error


def test_a_missing_extra_is_explained(home, monkeypatch):
    monkeypatch.delitem(sys.modules, "t2a.web.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "'.[web]'" in t2a("serve", code=2).err
