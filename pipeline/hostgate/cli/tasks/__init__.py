"""The Invoke tasks, a module for each group. They import their work only when run, so that `--help` is instant."""

import importlib
import pkgutil

from invoke.collection import Collection
from invoke.tasks import Task

_MODULES = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]

namespace = Collection(*(task for module in _MODULES for task in vars(module).values() if isinstance(task, Task)))
