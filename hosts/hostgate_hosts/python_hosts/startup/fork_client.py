"""SOCKET COMMAND...: has the fork server run a command on these streams, or runs it itself if the server will not."""

import json
import os
import socket
import sys


def main() -> None:
    address, *argv = sys.argv[1:]
    with socket.socket(socket.AF_UNIX) as server, server.makefile("rb") as answers:
        try:
            server.connect(address)
            socket.send_fds(server, [b"."], [0, 1, 2])
            server.sendall(json.dumps({"argv": argv, "cwd": os.getcwd()}).encode() + b"\n")  # noqa: PTH109
            started = answers.readline()
        except OSError:
            started = b""
        if not started:
            os.execv(argv[0], argv)
        code = int(answers.readline() or 1)
    sys.exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    main()
