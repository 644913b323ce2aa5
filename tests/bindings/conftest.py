import textwrap

import myelin
import pytest
from support.hosts import run_python
from support.project import BUILD, Project


@pytest.fixture(scope="session")
def app():
    """The artifact of `app/`."""
    return Project(BUILD / "tests" / "bindings" / "app").build()


@pytest.fixture
def session(app):
    with myelin.Runtime() as runtime, runtime.session() as loaded:
        loaded.load(app)
        yield loaded


@pytest.fixture
def python(app, tmp_path):
    """Runs a script in a new process, in a folder that has `app.mln`."""
    (tmp_path / "app.mln").symlink_to(app)

    def run_script(script, **options):
        arguments = ["-X", "dev", "-c", textwrap.dedent(script)]
        return run_python(*arguments, cwd=tmp_path, timeout=120, **options)

    return run_script
