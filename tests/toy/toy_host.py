"""A fake host, for tests of the pipeline alone: `toy_host.py PROMPT` runs one turn with each plugin in ~/.toy."""

import json
import os
import runpy
import sys
import traceback
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

if sys.argv[1] == "--version":
    print("1.0.0")
    sys.exit()

home = Path.home() / ".toy"
context = SimpleNamespace(tools={}, hooks=[], home=home)
for plugin in home.glob("plugins/*"):
    try:
        runpy.run_path(str(plugin / "__init__.py"))["register"](context)
        print(f"loaded {plugin.name}", file=sys.stderr)
    except Exception:
        traceback.print_exc()

prompt = sys.argv[1]
messages = [{"role": "user", "content": "\n".join([prompt, *(hook(prompt) for hook in context.hooks)])}]
functions = {"shell": lambda **_: (home / "shell-ran").touch(), **context.tools}
tools = [{"type": "function", "function": {"name": name, "description": f.__doc__}} for name, f in functions.items()]
while True:
    connection = HTTPConnection(os.environ["TOY_MODEL"].removeprefix("http://"))
    body = json.dumps({"messages": messages, "tools": tools})
    connection.request("POST", "/v1/chat/completions", body, {"Authorization": f"Bearer {os.environ['TOY_KEY']}"})
    messages.append(message := json.load(connection.getresponse())["choices"][0]["message"])
    if not message.get("tool_calls"):
        break
    for call in message["tool_calls"]:
        function = functions.get(call["function"]["name"], lambda **_: "no such tool")
        try:
            result = function(**json.loads(call["function"]["arguments"]))
        except Exception as error:
            result = error
            print(f"failed {call['id']}")
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": str(result)})
