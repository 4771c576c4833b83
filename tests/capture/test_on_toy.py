"""What a real host cannot be made to do on demand."""

import pytest
from aiohttp import web

TARGET = """\
[plugin]
id = "greeter"
suites = ["capture"]

[capture]
wait = 0.3

[hosts.toy]
package = "plugin"
config_file = "{plugin_data}/settings.json"
config = { url = "{mem_url}", key = "{mem_key}", space = "{space}" }
"""
SAVE = """
import atexit, urllib.request

def save(**_):
    messages = [{"role": role, "content": sys.argv[1]} for role in ("user", "assistant")]
    body = {"source": "hermes", "space_id": settings["space"], "messages": messages}
    headers = {"X-NMEM-API-Key": settings["key"]}
    urllib.request.urlopen(urllib.request.Request(settings["url"] + "/threads", json.dumps(body).encode(), headers))
"""
AT_EXIT = SAVE + "atexit.register(save)\n"


def test_a_host_that_fails_after_the_reply_is_still_polled(toy):
    toy.change(SAVE + "atexit.register(os._exit, 1)\natexit.register(save)", target=TARGET)
    cell = toy.check("--only", "capture/*/thread").cells["capture/toy/thread"]
    assert cell["verdict"] == "PASS"
    assert "failed after the reply" in cell["notes"][0]


def test_a_refused_upload_is_named(toy):
    toy.change(AT_EXIT.replace('settings["key"]', '"other"'), target=TARGET)
    ran = toy.check("--only", "capture/*/thread")
    assert ran.code == 1
    assert "POST /threads got 401" in ran.cells["capture/toy/thread"]["reason"]


@pytest.mark.parametrize(("body", "verdict"), [("", "PASS"), ("atexit.register(save)", "FAIL")])
def test_a_plugin_that_saves_only_on_request_must_do_so_once(toy, body, verdict):
    table = 'capture = { automatic = false, calls = [{ tool = "save" }] }\n'
    toy.change(f"{SAVE}ctx.tools['save'] = save\n{body}", target=TARGET, more=table)
    assert toy.check("--only", "capture").verdicts == {"capture/toy/tools": verdict, "capture/toy/cleanup": "PASS"}


def test_a_host_that_is_given_no_space_is_blocked(toy):
    toy.change(AT_EXIT, target=TARGET.replace(', space = "{space}"', ""))
    cell = toy.check("--only", "capture/*/thread").cells["capture/toy/thread"]
    assert (cell["verdict"], "{space}" in cell["reason"]) == ("BLOCKED", True)


@pytest.mark.parametrize(("obeys", "verdict"), [(True, "PASS"), (False, "FAIL")])
def test_a_live_model_must_repeat_the_marker(toy, servers, obeys, verdict):
    async def answer(request):
        prompt = (await request.json())["messages"][-1]["content"]
        message = {"role": "assistant", "content": prompt.partition(": ")[2] if obeys else "No."}
        return web.json_response({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})

    (model := web.Application()).router.add_post("/{path:.*}", answer)
    env = {"HOSTGATE_LIVE_URL": servers.serve(model), "HOSTGATE_LIVE_MODEL": "any", "HOSTGATE_LIVE_KEY": "made-up-key"}
    toy.change(AT_EXIT, target=TARGET)
    ran = toy.check("--live", "--only", "capture/*/live", env=env)
    assert ran.verdicts == {"capture/toy/live": verdict}, ran
    assert obeys or "replied: " in ran.cells["capture/toy/live"]["reason"]
