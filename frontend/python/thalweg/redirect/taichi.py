"""A spawned process inherits sys.path but no import hooks, so its `import taichi` finds this file."""

import sys

from thalweg import alias

del sys.modules[__name__]
alias.install()
