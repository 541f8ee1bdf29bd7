"""The exceptions, under Taichi's names."""


class TaichiCompilationError(Exception):
    """A kernel could not be translated or compiled."""


class TaichiSyntaxError(TaichiCompilationError, SyntaxError):
    pass


class TaichiNameError(TaichiCompilationError, NameError):
    pass


class TaichiTypeError(TaichiCompilationError, TypeError):
    pass


class TaichiIndexError(TaichiCompilationError, IndexError):
    pass


class TaichiRuntimeError(RuntimeError):
    """A call was refused, or queued work had a fault."""


class TaichiRuntimeTypeError(TaichiRuntimeError, TypeError):
    pass


class TaichiAssertionError(TaichiRuntimeError, AssertionError):
    pass


class CancelledError(TaichiRuntimeError):
    """A program was stopped before its end."""


class UnsupportedError(TaichiCompilationError, NotImplementedError):
    """A feature of Taichi that Thalweg lacks."""


class MissingNameError(UnsupportedError, AttributeError):
    """As UnsupportedError, for a module's attribute."""


def lacks(feature: str) -> str:
    return f"Thalweg does not have Taichi's {feature}"
