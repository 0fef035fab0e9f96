"""One exception for each of the library's statuses."""

import operator


class Error(Exception):
    """The base of Rafter's exceptions."""


class ArgumentError(Error, ValueError):
    """The call breaks a rule, as after close() or a fork."""


class ArrayError(ArgumentError, TypeError):
    """An array has the wrong dtype, shape or device, or is no array."""


class FileError(Error, OSError):
    """A file cannot be found, read or written."""


class FormatError(Error, ValueError):
    """A cascade, a spec or a matrix file is malformed."""


class UnsupportedError(Error, RuntimeError):
    """The call is past a limit of Rafter or of the device."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device is out of memory."""


class DeviceError(Error, RuntimeError):
    """No device matches, a kernel does not build or verify, or the driver failed."""


def check_choice(value: object, name: str, choices: tuple[object, ...]) -> int:
    """Gives its index."""
    if value not in choices:
        raise ArgumentError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)


def check_whole(value: int, name: str, least: int) -> int:
    if not least <= operator.index(value) < 2**31:
        raise ArgumentError(f"{name} must be a whole number from {least} up, not {value}")
    return operator.index(value)
