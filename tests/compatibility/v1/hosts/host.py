"""Goes on from the saved state, in the folder above. host.c and host.cpp print the same."""

import struct

import myelin
import numpy as np


def print_warning(warning):
    print(warning.code, warning.message)
    return myelin.DiagnosticAction.IGNORE


def decode(session, token):
    """Calls the decoder itself, on the Session's states."""
    (elements,) = struct.unpack("<I", session.asset("cache-elements").read())
    sizes = {"position": 4, "wide": 4 * elements, "narrow": 2 * elements}
    states = [session.state(name, size) for name, size in sizes.items()]
    print(*session.arrays("decoder.forward", [np.int32([token]), *states])[0].ravel())


metadata = myelin.Metadata.read("stored/app.mln")
print(metadata.requirements.runtime_abi, metadata.requirements.platform)
print(*(hook.name for hook in metadata.hooks))

with myelin.Runtime(configuration="myelin.toml") as runtime, runtime.session() as session:
    session.set_timeout(600)
    session.set_diagnostic_handler(print_warning)
    session.load("stored/app.mln")
    session.restore_state("stored/app.state")

    for row in session.stream("do"):
        print(*np.frombuffer(row, "<f4"))
    decode(session, ord("g") - ord("a"))
    for text in session.stream(b"ho", entrypoint="app.recall"):
        print(text.decode())
    print(session.invoke("hm", "app.describe").decode())
    try:
        session.invoke(b"")
    except myelin.MyeLiNError as failure:
        print(f"{failure.domain} {failure.code} {failure.message}: {failure.help}")
