"""The one place where errors become messages and exit codes."""

import os
import shutil
import signal
import sys
import traceback
from collections.abc import Callable

from hostgate.core.errors import Exit, HostgateError, MachineError
from hostgate.core.text import for_terminal
from hostgate.system.sandbox import withhold_secrets

# git sets these for hooks and aliases. They would point every git command at the user's repository.
_GIT_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX")


def fail(message: object, code: Exit) -> int:
    print(for_terminal(f"hostgate: {message}"), file=sys.stderr)
    return code


def guarded(command: Callable[[], int]) -> int:
    for name in _GIT_VARIABLES:
        os.environ.pop(name, None)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    withhold_secrets()
    os.umask(0o022)  # hosts refuse plugins that others can write to
    try:
        if not shutil.which("git"):
            raise MachineError("git is not on PATH. Install it.")
        return command()
    except HostgateError as error:
        return fail(error, error.exit_code)
    except KeyboardInterrupt:
        return fail("interrupted", Exit.INTERRUPTED)
    except OSError as error:
        return fail(error, Exit.ERROR)
    except Exception:  # a bug must not exit 1, which means NO-GO
        return fail(f"this is a bug in hostgate.\n{traceback.format_exc()}", Exit.ERROR)
