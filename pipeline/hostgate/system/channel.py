"""Talking to a child in lines of JSON over its stdin and stdout."""

import json
import os
import select
import subprocess
import time

from hostgate.core.model import Json

_MAX_LINE_BYTES = 16 << 20


class Channel:
    """Raises EOFError once the child has gone, and TimeoutError once `timeout` has passed."""

    def __init__(self, child: subprocess.Popen[bytes], timeout: float) -> None:
        assert child.stdin and child.stdout
        self._stdin, self._stdout = child.stdin, child.stdout.fileno()
        self._deadline = time.monotonic() + timeout
        self._buffer = bytearray()

    def send(self, message: Json) -> None:
        data = json.dumps(message).encode() + b"\n"
        try:
            while data:
                data = data[os.write(self._stdin.fileno(), data) :]
        except BrokenPipeError:
            raise EOFError from None

    def line(self) -> bytes:
        while b"\n" not in self._buffer and len(self._buffer) < _MAX_LINE_BYTES:
            left = self._deadline - time.monotonic()
            if left <= 0 or not select.select([self._stdout], [], [], left)[0]:
                raise TimeoutError
            if not (chunk := os.read(self._stdout, 1 << 16)):
                raise EOFError
            self._buffer += chunk
        line, _, self._buffer = self._buffer.partition(b"\n")
        return bytes(line)

    def close(self) -> None:
        self._stdin.close()
