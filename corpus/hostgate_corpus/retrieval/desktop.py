"""What a person confirms in a desktop app whose tool arrives over MCP."""

from hostgate_corpus.retrieval.prompts import FACTS, POSITIVE, SKILL


def desktop_steps(tool: str, mode: str) -> dict[str, str]:
    ask = f'In a new conversation, ask: "{POSITIVE}"'
    skill = f"{SKILL}, with {' and '.join(FACTS)}"
    no_failure = "The MCP log shows no failed entry, no restart loop and no repeating error."
    if mode == "auto":
        return {
            "list-empty": "Restart the app. The plugin's MCP process is alive and healthy, and its tool list is empty.",
            "facts-injected": f"{ask} The hook retrieves and injects {skill}.",
            "no-call": f"No call to {tool} happens.",
            "initialises": no_failure,
        }
    return {
        "still-enabled": "Restart the app. The plugin is still enabled.",
        "initialises": f"Its MCP server initialises. {no_failure}",
        "tool-offered": f"The server's tool list holds {tool}.",
        "calls-unprompted": f"{ask} The model calls {tool} on its own.",
        "facts-returned": f"The tool returns {skill}.",
        "nothing-injected": "The prompt hook injected nothing on that turn.",
    }
