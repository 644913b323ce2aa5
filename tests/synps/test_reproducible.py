import pytest
from support.project import Project, output_of, run
from support.tiny_llama import write_tiny_llama


@pytest.mark.full
def test_release_of_chat_has_the_same_bytes_whatever_the_folder_jobs_and_locale(tmp_path):
    output_of(run("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"))
    german = {"LOCPATH": tmp_path, "LC_ALL": "de_DE.UTF-8"}
    assert output_of(run("locale", "decimal_point", env=german)) == b",\n"

    artifacts = []
    for folder, jobs, locale in [("a", "1", {"LC_ALL": "C"}), ("ein Ordner/größer", "3", german)]:
        project = Project.from_example("chat", tmp_path / folder)
        env = {"MODEL": write_tiny_llama(tmp_path / folder / "model"), **locale}
        artifacts.append(project.build("--release", "--jobs", jobs, env=env).read_bytes())
    assert artifacts[0] == artifacts[1]
