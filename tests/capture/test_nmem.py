"""The stand-in, as the real `nmem` CLI sees it."""

import json

import pytest

from hostgate.core.target import HostConfig
from hostgate.run.packages import required_programs
from hostgate.system.process import run, wait_until
from hostgate.system.sandbox import base_environment, free_port, proxy_environment
from hostgate.system.toolbox import Toolbox
from hostgate_corpus.capture.stand_in import BRIEFING, VERSION


def write_lines(file, entries):
    file.parent.mkdir(parents=True)
    file.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries), encoding="utf-8")


@pytest.mark.host
def test_nmem_captures_finds_and_deletes_a_thread(server, tmp_path):
    program = required_programs(HostConfig(package=".", pip=(f"nmem-cli=={VERSION}",)), Toolbox(tmp_path, print))[
        "nmem"
    ]
    env = base_environment(tmp_path) | proxy_environment(f"http://127.0.0.1:{free_port()}")
    env |= {"NMEM_API_URL": server.url, "NMEM_API_KEY": server.key}

    def nmem(words, *more):
        return json.loads(
            run([program, "--json", *words.split(), *more], env=env, cwd=tmp_path, timeout=60).check().stdout
        )

    assert nmem("status")["status"] == "ok"
    assert nmem("context")["rendered_markdown"] == BRIEFING
    nmem("spaces create trial")
    entries = [
        {
            "type": role,
            "uuid": role,
            "sessionId": "s1",
            "cwd": str(tmp_path),
            "message": {"role": role, "content": "Okapi"},
        }
        for role in ("user", "assistant")
    ]
    write_lines(transcript := tmp_path / ".claude/projects/any/s1.jsonl", entries)
    nmem("t capture --from claude-code --session-id s1 --space trial --transcript-path", transcript)
    assert wait_until(lambda: server.mem.threads("Okapi", "trial"), 60)
    [found] = nmem("t search Okapi --source claude-code --space trial")["threads"]
    assert nmem("t show --space trial", found["id"])["total_messages"] == 2
    said = {"user_message": "Quetzal?", "agent_message": "Quetzal."}
    entries = [{"type": "event_msg", "payload": {"type": kind, "message": text}} for kind, text in said.items()]
    meta = {"type": "session_meta", "payload": {"id": "s2", "cwd": str(tmp_path)}}
    write_lines(tmp_path / ".codex/sessions/2027/01/02/rollout-s2.jsonl", [meta, *entries])
    nmem("t save --from codex --session-id s2 --space trial --project", tmp_path)  # this takes another route
    nmem("t delete codex-s2 -f --space trial")
    nmem("m delete -f --space trial", nmem("m add Okapi --space trial")["id"])
    nmem("t delete -f --space trial", found["id"])
    nmem("spaces delete trial -f --purge-working-memory")
    assert server.contents == server.before
