"""The space, the relay and the clean-up, with requests made as a plugin would make them."""

import json
import socket
import tempfile
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from hostgate.api.suite import Backstage
from hostgate.core.errors import InputError, MachineError
from hostgate.core.secrets import Secrets
from hostgate.recorder.relay import Budget, RelayLink, relay
from hostgate.system.process import wait_until
from hostgate.system.sandbox import free_port
from hostgate_corpus.capture import Capture
from hostgate_corpus.capture.config import CaptureConfig
from hostgate_corpus.capture.stage import STAGE


@pytest.fixture
def told():
    return []


@pytest.fixture
def stage(servers, server, told, tmp_path):
    @contextmanager
    def enter(*, real=True, keep=False, table=None, **environ):
        suite, config, planted, links = Capture(), CaptureConfig(**(table or {})), Secrets(), {}
        with tempfile.TemporaryDirectory(dir="/tmp") as short:  # a socket's path has a low limit
            if real:
                upstreams = {"mem": suite.backend(config, server.env | environ)}
                servers.serve_socket(relay(upstreams, Budget(1, 1)), Path(short, "relay"))
                links["capture"] = RelayLink(Path(short, "relay"), "mem", planted.plant())
            backstage = Backstage(tmp_path, servers, planted, keep, environ, links, tell=told.append)
            with suite.stage(config, backstage) as values:
                yield values

    return enter


def ask(values, path, body=None, *, key=True, hang_up=False):
    connection = HTTPConnection(urlsplit(values["mem_url"]).netloc, timeout=10)
    headers = {"Authorization": f"Bearer {values['mem_key']}"} if key else {}
    try:
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        if hang_up:
            return wait_until(lambda: STAGE.get().door.existed, 10)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()
    finally:
        connection.close()


def thread(name, text, **more):
    return {"thread_id": name, "title": "A title", "messages": [{"role": "user", "content": text}], **more}


@pytest.mark.parametrize("space", [{}, {"NMEM_E2E_SPACE": "team"}, {"NMEM_E2E_SPACE": "id-of-team"}])
@pytest.mark.parametrize("ending", [RuntimeError, KeyboardInterrupt])
def test_all_that_a_run_wrote_is_deleted_and_nothing_else(stage, server, told, space, ending):
    with pytest.raises(ending), stage(**space) as values:
        own, marker = values["space"], STAGE.get().marker
        assert values["mem_key"] != server.key
        ask(values, "/threads", thread("marked/one?", marker, space_id=own))
        ask(values, "/threads/import", thread("unmarked", "hello", metadata={"space_id": values["space_id"]}))
        ask(values, "/threads", thread("stray", "hello"))
        ask(values, "/memories", {"content": "a fact", "space_id": own})
        assert (len(server.threads), len(server.memories), len(server.spaces)) == (5, 3, 2 if space else 3)
        raise ending
    assert server.contents == server.before
    assert not told


def test_more_than_a_page_of_data_is_deleted(stage, server):
    with stage() as values:
        for _ in range(120):
            server.create_memory({"space_id": values["space_id"], "content": STAGE.get().marker})
    assert server.contents == server.before


def test_a_near_match_of_the_search_is_not_deleted(stage, server, monkeypatch):
    monkeypatch.setattr("hostgate_corpus.capture.stand_in._matches", lambda *_: True)
    with stage(NMEM_E2E_SPACE="team"):
        assert server.search_threads({"space_id": "id-of-team", "query": "else"})["threads"]
    assert server.contents == server.before


def test_a_thread_that_the_search_has_not_indexed_is_deleted(stage, server, monkeypatch):
    monkeypatch.setattr("hostgate_corpus.capture.stand_in._matches", lambda *_: False)
    with stage(NMEM_E2E_SPACE="team") as values:
        assert ask(values, "/threads", thread("new", "hello", space_id="team"))[0] == 200
    assert server.contents == server.before


def test_a_users_thread_that_the_plugin_appended_the_marker_to_is_spared(stage, server, told):
    with stage(NMEM_E2E_SPACE="team") as values:
        assert ask(values, "/threads/mine/append", thread("mine", STAGE.get().marker, space_id="team"))[0] == 200
    assert server.contents == server.before
    assert "'mine', which is older than this run" in told[0]


def test_a_users_thread_is_spared_when_the_plugin_creates_its_namesake_elsewhere(stage, server):
    server.create_thread(thread("main", "theirs", space_id="id-of-team"))
    before = server.contents
    with stage(NMEM_E2E_SPACE="team") as values:
        marker = STAGE.get().marker
        ask(values, "/threads/main/append", thread("main", marker, space_id="team"))
        ask(values, "/threads", thread("main", marker))
        assert len(STAGE.get().threads(marker)) == 2
    assert server.contents == before


def test_two_spellings_of_a_space_make_no_thread_older(stage, server, told):
    with stage() as values:
        for first, then in (("", "default"), (values["space"], values["space_id"])):
            ask(values, "/threads/create-only", thread("new", "hello", space_id=first))
            assert ask(values, "/threads/new/append", thread("new", "more", space_id=then))[0] == 200
    assert server.contents == server.before
    assert not told


def test_an_upload_that_is_under_way_is_deleted_and_a_later_one_refused(stage, server):
    with stage(NMEM_E2E_SPACE="team") as values:
        server.delay = 0.3
        assert ask(values, "/threads", thread("slow", "hello", space_id="team"), hang_up=True)
        assert STAGE.get().clean_up() == 1
        assert ask(values, "/threads", thread("late", "hello", space_id="team"))[0] == 503
    assert server.contents == server.before


@pytest.mark.parametrize("how", [{"keep": True}, {"NMEM_E2E_KEEP_DATA": "1"}])
def test_kept_data_can_be_found_by_the_marker_that_is_printed(stage, server, told, how):
    with stage(**how) as values:
        marker = STAGE.get().marker
        ask(values, "/threads", thread("unmarked", "hello", space_id=values["space"]))
    assert f"marker {marker}" in told[0]
    assert [found.id for found in server.mem.threads(marker, values["space_id"])] == ["unmarked"]


def test_keep_saves_the_threads_of_the_stand_in(stage, told, tmp_path):
    with stage(real=False, keep=True) as values:
        ask(values, "/threads", thread("one", "hello", space_id=values["space"]))
    assert str(tmp_path / "threads.json") in told[0]
    assert json.loads((tmp_path / "threads.json").read_bytes())[0]["thread_id"] == "one"


@pytest.mark.parametrize("answers", [{"DELETE": 500}, {"DELETE /threads": 200}, {"DELETE /spaces": 200}])
def test_a_clean_up_that_fails_names_what_is_left(stage, server, told, answers):
    with stage() as values:
        ask(values, "/threads", thread("one", "hello", space_id=values["space"]))
        server.answers = answers
    assert f"may be left on the memory server: marker {values['space']}" in told[0]


@pytest.mark.parametrize(
    ("environ", "error", "says"),
    [
        ({"NMEM_E2E_API_KEY": "a-wrong-key"}, MachineError, "401.*Check NMEM_E2E_API_KEY"),
        ({"NMEM_E2E_API_KEY": "two\nlines"}, InputError, "cannot go in an HTTP header"),
        ({"NMEM_E2E_API_URL": ""}, InputError, "NMEM_E2E_API_URL is not"),
        ({"NMEM_E2E_API_URL": "localhost"}, InputError, "must be an http or https URL"),
        ({"NMEM_E2E_SPACE": "taem"}, InputError, "'taem', which the server lacks"),
    ],
)
def test_a_wrong_variable_is_named(stage, server, told, environ, error, says):
    with pytest.raises(error, match=says), stage(**environ):
        pass
    assert server.contents == server.before
    assert not told


@pytest.mark.parametrize(("needs_key", "status"), [(True, 401), (False, 200)])
def test_the_stand_in_wants_the_key_unless_the_target_says_otherwise(stage, needs_key, status):
    with stage(real=False, table={"needs_key": needs_key}) as values:
        assert ask(values, "/threads", thread("one", "hello"), key=False)[0] == status


@pytest.mark.parametrize("real", [False, True])
def test_a_declared_mcp_server_connects_on_the_fixed_port_with_no_key(stage, real):
    port = free_port()
    with stage(real=real, table={"port": port}) as values:
        hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}
        assert values["mem_url"] == f"http://127.0.0.1:{port}"
        assert json.loads(ask(values, "/mcp/", hello, key=False)[1])["result"]["protocolVersion"] == "2025-06-18"
        assert ask(values, "/mcp/", key=False)[0] == 405


def test_a_taken_port_is_named(stage):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        table = {"port": taken.getsockname()[1]}
        with pytest.raises(MachineError, match=r"capture\.port"), stage(real=False, table=table):
            pass


def test_the_stand_in_drops_a_repeated_message_only_when_asked_to(stage):
    with stage(real=False) as values:
        ask(values, "/threads", thread("one", "hello"))

        def append(**more):
            status, text = ask(values, "/threads/one/append", thread("one", "hello", **more))
            return json.loads(text)["messages_added" if status == 200 else "error_code"]

        assert [append(deduplicate=True), append(idempotency_key="k"), append(idempotency_key="k")] == [0, 1, 0]
        assert [append(expected_message_count=1), append(expected_message_count=2)] == ["checkpoint_conflict", 1]
        assert ask(values, "/threads", thread("two", 5))[0] == 422
