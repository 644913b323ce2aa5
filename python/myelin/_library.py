"""`<mln/c/runtime.h>` through ctypes, which releases the GIL during every call."""

import ctypes
import functools
import operator
import os
import sys
from collections.abc import Callable, Generator
from ctypes import c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p
from typing import Any, TypeVar

from ._errors import Diagnostic, MyeLiNError, Severity, Status

T = TypeVar("T")
Owner = TypeVar("Owner", bound="HandleOwner")
Path = str | os.PathLike[str]

API_VERSION = 1
SONAME = "libmln_runtime.so.1"
STOP = -1  # Neither success nor a DiagnosticAction.

# A letter for each type: the result, then the parameters. `!` is a status, and `-` nothing.
_TYPES: dict[str, Any] = {
    "!": c_int32,
    "-": None,
    "d": c_double,
    "i": c_int,
    "l": c_int64,
    "n": c_size_t,
    "p": c_void_p,
    "s": c_char_p,
}
PROTOTYPES = {
    "last_diagnostic": "p",
    "buffer_create": "!npnp",
    "buffer_create_from": "!pnspnp",
    "buffer_wrap": "!pnippp",
    "buffer_clone": "!pp",
    "buffer_share": "!pp",
    "buffer_cast": "!pspnp",
    "buffer_destroy": "-p",
    "buffer_size": "np",
    "buffer_rank": "np",
    "buffer_dimension": "lpn",
    "buffer_dtype": "sp",
    "buffer_is_read_only": "ip",
    "buffer_read": "!pnpn",
    "buffer_write": "!pnpn",
    "buffer_data": "!pp",
    "buffer_to_dlpack": "!pp",
    "buffer_to_legacy_dlpack": "!pp",
    "runtime_create_with_options": "!pp",
    "runtime_destroy": "-p",
    "runtime_enumerate_devices": "!ppp",
    "session_create": "!pp",
    "session_destroy": "-p",
    "session_cancel": "-p",
    "session_set_timeout": "!pd",
    "session_set_diagnostic_callback": "!ppp",
    "session_load": "!ps",
    "session_load_backend": "!pss",
    "session_invoke_shaped": "!psppp",
    "session_invoke_buffers": "!pspnpp",
    "session_state": "!psnp",
    "session_set_state": "!psp",
    "session_save_state": "!pp",
    "session_save_state_file": "!ps",
    "session_restore_state": "!ppn",
    "session_restore_state_file": "!ps",
    "session_asset": "!psp",
    "session_enumerate_devices": "!ppp",
    "session_enumerate_routes": "!ppp",
    "artifact_requirements": "!sp",
    "artifact_enumerate_backends": "!spp",
    "artifact_enumerate_sections": "!spp",
    "artifact_enumerate_entrypoints": "!spp",
    "artifact_enumerate_hooks": "!spp",
    "artifact_enumerate_signatures": "!spp",
    "artifact_enumerate_deployment": "!spp",
    "artifact_enumerate_parameters": "!spp",
}


def structure(**fields: Any) -> Any:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


_CDiagnostic = structure(
    domain=c_char_p,
    code=c_char_p,
    message=c_char_p,
    location=c_char_p,
    severity=c_int32,
    help=c_char_p,
)


def diagnostic_at(address: int) -> Diagnostic:
    c = _CDiagnostic.from_address(address)
    texts = map(text_of, (c.code, c.message, c.location, c.help, c.domain))
    code, message, location, fix, domain = texts
    return Diagnostic(code, message, location, fix, domain, Severity(c.severity))


def _raise_on_failure(status: int, _function: object, _arguments: object) -> None:
    if status != 0:
        raise MyeLiNError(diagnostic_at(library().last_diagnostic()), Status(status))


def _installed_library() -> str:
    """The one that pip put into this environment, or else a name for the loader to look up."""
    path = os.path.join(sys.prefix, "lib", SONAME)
    return path if os.path.exists(path) else SONAME


@functools.cache
def library() -> Any:
    """The functions, without their prefix. One that returns a status raises MyeLiNError."""
    path = os.environ.get("MLN_RUNTIME_LIBRARY") or _installed_library()
    try:
        loaded = ctypes.CDLL(path)
        if (version := loaded.mln_c_api_version()) < API_VERSION:
            raise OSError(f"its C interface is version {version}, older than {API_VERSION}")
        for name, letters in PROTOTYPES.items():
            function = loaded[f"mln_{name}"]
            function.restype, *function.argtypes = (_TYPES[letter] for letter in letters)
            if letters[0] == "!":
                function.errcheck = _raise_on_failure  # type: ignore[assignment]
            setattr(loaded, name, function)
    except (OSError, AttributeError) as failure:
        fix = f"set MLN_RUNTIME_LIBRARY to the path of {SONAME}, or install myelin-runtime's .deb"
        cause = f"cannot load the Runtime: {failure}"
        raise MyeLiNError(Diagnostic("E3023", cause, path, fix)) from None
    return loaded


class Handle:
    """A C handle, destroyed with the last reference to it: so never under a call or an array."""

    def __init__(self, destroy: Any, create: Any, *arguments: object) -> None:
        self._as_parameter_ = c_void_p()
        self._destroy = functools.partial(destroy, self._as_parameter_)
        create(*arguments, ctypes.byref(self._as_parameter_))
        self.address = self._as_parameter_.value or 0

    # No Python code runs here, where a KeyboardInterrupt would be lost.
    __del__ = property(operator.attrgetter("_destroy"))
    _destroy: Callable[[], object] = object  # Does nothing, until `__init__` has replaced it.


class HandleOwner:
    """What has `close` and `with`."""

    _handle: Handle | None = None

    def close(self) -> None:
        """Gives this object up. What was made from it stays valid."""
        self._handle = None

    def __enter__(self: Owner) -> Owner:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _live(self) -> Handle:
        if (handle := self._handle) is None:
            closed = Diagnostic("E3002", f"this {type(self).__name__} is closed")
            raise MyeLiNError(closed, Status.INVALID_ARGUMENT)
        return handle


_ItemCallback = ctypes.CFUNCTYPE(c_int, c_void_p)


def _answers(
    function: Callable[[int], int | None], failures: list[BaseException]
) -> Generator[int, int, None]:
    # A Ctrl-C that came during the C call is raised by the first Python code to run. A function
    # would meet it before its `try`, and ctypes would drop it. A generator resumes inside one.
    answer = 0
    while True:
        try:
            while True:
                answer = function((yield answer)) or 0
        except GeneratorExit:
            raise
        except BaseException as failure:
            failures.append(failure)
            answer = STOP


class Callback:
    """Passes the first argument of a C callback to `function`. Make the C call inside `with`,
    which raises what `function` raised."""

    def __init__(self, function: Callable[[int], int | None]) -> None:
        self._failures: list[BaseException] = []
        answers = _answers(function, self._failures)
        next(answers)
        self._as_parameter_ = _ItemCallback(answers.send)

    def __enter__(self) -> "Callback":
        return self

    def __exit__(self, *_: object) -> None:
        if self._failures:
            raise self._failures.pop() from None


def enumerated(function: Any, subject: object, convert: Callable[[int], T]) -> list[T]:
    items: list[T] = []
    with Callback(lambda address: items.append(convert(address))) as callback:
        function(subject, callback, None)
    return items


def text_of(encoded: bytes) -> str:
    return encoded.decode(errors="backslashreplace")


def text_at(address: int) -> str:
    return text_of(ctypes.string_at(address))


def _whole(encoded: bytes) -> bytes:
    if b"\0" in encoded:
        raise ValueError(f"{encoded!r} has a null character")
    return encoded


def c_text(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}")
    return _whole(text.encode())


def c_path(path: Path) -> bytes:
    return _whole(os.fsencode(path))


def c_count(count: int, name: str) -> int:
    """ctypes would wrap a number that is out of range."""
    count = operator.index(count)
    if not 0 <= count < 2**63:
        raise ValueError(f"{name} cannot be {count}")
    return count
