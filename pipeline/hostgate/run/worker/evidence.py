"""Turns, as a record keeps them. Nothing leaves a worker without passing through `clean`."""

import json
from pathlib import Path

from hostgate.core.record import CallEvidence, TurnEvidence
from hostgate.core.secrets import Secrets
from hostgate.core.text import excerpt, printable
from hostgate.core.turn import Turn
from hostgate.run.store import Store
from hostgate.system.files import tail, write_atomic

_KEPT_LOG_BYTES = 1 << 20


class Evidence:
    def __init__(self, store: Store, folder: str, secrets: Secrets) -> None:
        self._store, self._folder, self._secrets = store, store.evidence / folder, secrets
        self._kept: dict[Path, TurnEvidence] = {}

    def clean(self, text: str, limit: int = 8000) -> str:
        return printable(excerpt(self._secrets.redact(text), limit))

    def of(self, turn: Turn) -> TurnEvidence:
        if turn.log not in self._kept:
            self._kept[turn.log] = self._keep(turn)
        return self._kept[turn.log]

    def _keep(self, turn: Turn) -> TurnEvidence:
        file = self._folder / f"{turn.log.stem}.json"
        log = self._secrets.redact(tail(turn.log, _KEPT_LOG_BYTES))
        write_atomic(file, self._secrets.redact(json.dumps([request.raw for request in turn.requests])))
        write_atomic(file.with_suffix(".log"), printable(log))
        messages = turn.requests[-1].current if turn.requests else ()
        return TurnEvidence(
            label=self.clean(turn.label),
            prompt=self.clean(turn.question.prompt),
            completed=turn.completed,
            offered=tuple(self.clean(tool.name) for tool in turn.tools),
            added_tools={self.clean(tool.name): self.clean(tool.description) for tool in turn.added_tools},
            injected=self.clean(turn.injected),
            messages=tuple(
                (m.role, self.clean(m.text, 600 if m.role == "system" else 4000)) for m in messages if m.text
            ),
            calls=tuple(
                CallEvidence(
                    tool=self.clean(call.tool),
                    arguments=self.clean(json.dumps(call.arguments, ensure_ascii=False)),
                    result=self.clean(call.result or ""),
                )
                for call in turn.calls
            ),
            reply=self.clean(turn.reply or "", 2000),
            log=self.clean(log[-3000:]),
            seconds=round(turn.seconds, 3),
            file=file.relative_to(self._store.folder).as_posix(),
        )
