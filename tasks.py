"""`invoke NAME` runs the same commands as the installed `hostgate NAME`."""

import os
import sys

try:
    from hostgate.cli.main import check_arguments, main, spell_out
    from hostgate.cli.tasks import namespace
except ModuleNotFoundError as error:
    print(f"{error.name} is not installed. Run `pip install -e .` in this folder.", file=sys.stderr)
    sys.exit(2)

os.environ["HOSTGATE_CHECKOUT"] = "invoke release-check"
if spell_out(sys.argv) != sys.argv:  # Invoke has read its arguments by now
    main()
    sys.exit()
check_arguments(sys.argv[1:])

__all__ = ["namespace"]
