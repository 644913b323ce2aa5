"""A new release replaces a stored one under a running Runtime."""

import shutil

import myelin
from compatibility.container import Container

LIBRARY = 7


def vowels_in_audio(runtime, artifact):
    with runtime.session() as session:
        session.load(artifact)
        return session.invoke("audio", "app.describe")


def test_it_runs_its_own_bundled_library(v1, tmp_path):
    live = shutil.copy(v1 / "stored/app.mln", tmp_path / "live.mln")
    update = Container(live)
    (library,) = (section for section in update.sections if section.type == LIBRARY)
    library.payload = library.payload.replace(b"aeiou", b"ddddd")
    with myelin.Runtime() as runtime:
        assert b" 4 vowels" in vowels_in_audio(runtime, live)
        update.write(tmp_path / "new.mln").rename(live)
        assert b" 1 vowels" in vowels_in_audio(runtime, live)
