"""What the three protocols have in common."""

import json
import uuid

from hostgate.core.model import Json


def flatten(content: object) -> str:
    """The text of a string or of a list of parts."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(flatten, content)))
    if isinstance(content, dict):
        return flatten(content.get("text"))
    return content if isinstance(content, str) else ""


def arguments(text: str) -> Json:
    """A call's arguments. A live model can send anything, so what is no JSON object is kept as text."""
    try:
        parsed = json.loads(text or "{}")
    except ValueError:
        parsed = None
    return parsed if isinstance(parsed, dict) else {"text": text}


def new_id(prefix: str) -> str:
    return f"{prefix}{uuid.uuid4().hex[:16]}"


def event(data: Json) -> str:
    return f"event: {data['type']}\ndata: {json.dumps(data)}\n\n"
