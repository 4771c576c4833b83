"""Made-up keys, and finding or removing them in whatever form they were written."""

import base64
import json
import re
import secrets
from urllib.parse import quote, quote_plus


def _forms(key: str) -> set[str]:
    forms = {key, quote(key, safe=""), quote_plus(key), json.dumps(key)[1:-1], key.encode().hex()}
    # Inside a longer base64 text the key can start at any of three alignments. Its edges mix with their neighbours.
    for shift in range(3):
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            forms.add(encode(bytes(shift) + key.encode()).decode()[4 if shift else 0 : -4])
    return {form for form in forms if form == key or len(form) >= 8}


class Secrets:
    def __init__(self, mask: str = "[planted key]") -> None:
        self._mask = mask
        self._forms: set[str] = set()
        self.pattern = re.compile(r"(?!)")

    def add(self, key: str) -> str:
        self._forms |= _forms(key)
        self.pattern = re.compile("|".join(map(re.escape, sorted(self._forms, key=len, reverse=True))))
        return key

    @property
    def needles(self) -> list[bytes]:
        return [form.encode() for form in self._forms]

    def plant(self) -> str:
        """A new made-up key, which is watched for from now on."""
        return self.add(f"hg{secrets.token_hex(16)}")

    def redact(self, text: str) -> str:
        return self.pattern.sub(self._mask, text)
