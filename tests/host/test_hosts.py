"""A chat artifact in the processes and on the machines that hosts really have."""

import json
import os

import pytest
from support.chat import chat_project  # noqa: F401
from support.project import BUILD, ROOT, mln, output_of, run
from support.sanitizers import SANITIZERS, needs_plain_build, needs_plain_memory
from support.tiny_llama import write_tiny_llama

HOST = BUILD / "tests" / "chat_host"
SAMPLED = {"max_tokens": 12, "temperature": 0.75, "top_p": 0.9, "ignore_eos": True}
REQUEST = json.dumps({"prompt": "Once upon a time", "seed": 1, **SAMPLED})
MODELS = ["tiny", pytest.param("real", marks=pytest.mark.full)]


@pytest.fixture(scope="module")
def tiny(chat_project, tmp_path_factory):  # noqa: F811
    model = write_tiny_llama(tmp_path_factory.mktemp("model"), max_position_embeddings=1024)
    return chat_project.build(model)


@pytest.fixture(scope="module")
def real(chat_project):  # noqa: F811
    return chat_project.build()


def host(*arguments, program=(HOST,), env=None):
    result = run(*program, *arguments, env={"LC_ALL": "C", **(env or {})})
    assert result.stderr == ""
    return output_of(result).decode().split("\0")[:-1]


def eight_requests(words):
    topics = ["Bees", "Rome", "Iron", "Jazz", "Rain", "Chess", "Bread", "Mars"]
    prompts = ["and then " * (words // 2) + f"the end.\n\n{topic} is" for topic in topics]
    return [json.dumps({"prompt": text, "seed": n, **SAMPLED}) for n, text in enumerate(prompts)]


def in_own_mounts(script):
    """A command prefix that runs `script` where its mounts touch nothing else."""
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh"]
    if run(*prefix, "true").returncode != 0:
        pytest.skip("needs a mount namespace, which this machine does not allow")
    return prefix


@pytest.mark.parametrize("model", MODELS)
def test_eight_sessions_at_once_answer_as_alone_and_cost_5_mib_each(model, request):
    artifact = request.getfixturevalue(model)
    requests = eight_requests(280 if model == "real" else 80)
    alone = [host("ask", artifact, each)[0] for each in requests]
    assert len(set(alone)) == 8
    *together, cost, state = host("crowd", artifact, *requests)
    assert together == alone
    if not SANITIZERS:  # They take memory of their own.
        assert int(cost) - int(state) <= 8 * (5 << 20)


@pytest.mark.full
@pytest.mark.parametrize("model", ["tiny", "real"])
@needs_plain_build
def test_eight_sessions_at_once_are_clean_under_thread_sanitizer(model, request):
    sanitized = ROOT / "build-tsan" / "tests" / "chat_host"
    if not sanitized.exists():
        pytest.skip("needs the preset `tsan`, which `./dev test --full` builds")
    artifact = request.getfixturevalue(model)
    requests = [each.replace('"max_tokens": 12', '"max_tokens": 2') for each in eight_requests(16)]
    together = host("crowd", artifact, *requests, program=[sanitized])[:8]
    assert together == [host("ask", artifact, each)[0] for each in requests]


@pytest.mark.parametrize("model", ["tiny", "real"])
def test_a_conversation_goes_on_identically_in_new_processes(model, request, tmp_path):
    artifact = request.getfixturevalue(model)
    texts = ["My name is Zelda.", "I keep bees.", "Who am I?"]
    turns = [json.dumps({"turn": text, "max_tokens": 12, "temperature": 0}) for text in texts]
    saved = tmp_path / "größer als.state"
    resumed = [host("resume", artifact, saved, turn)[0] for turn in turns]
    assert resumed == host("ask", artifact, *turns)
    assert resumed[-1:] != host("ask", artifact, turns[-1])
    assert saved.stat().st_size < 8 << 20


def test_a_child_forked_during_a_call_answers_and_exits(tiny):
    long_request = json.dumps(json.loads(REQUEST) | {"max_tokens": 500})
    answers = host("fork", tiny, long_request)
    assert len(answers) >= 2
    assert set(answers) == set(host("ask", tiny, long_request))


@needs_plain_memory
def test_it_answers_in_3_gib_of_address_space_with_many_threads(real):
    command = ["prlimit", f"--as={3 << 30}", BUILD / "bin" / "mln", "run", real, "--threads", 64]
    request = json.dumps({"prompt": "1, 2, 3,", "max_tokens": 3})
    assert output_of(run(*command, "--input", request)) == output_of(
        mln("run", real, "--input", request)
    )


@pytest.mark.parametrize("options", ["noexec", "ro"])
def test_it_needs_no_temporary_folder(tiny, options):
    # The artifact itself lies on the restricted mount.
    prefix = in_own_mounts(
        "for folder in /tmp /var/tmp /dev/shm; do "
        f'mount --rbind "$folder" "$folder"; mount -o remount,bind,{options} "$folder"; done'
    )
    if BUILD.is_relative_to("/tmp") and options == "noexec":
        pytest.skip("the Runtime under test is itself below /tmp")
    answer = host("ask", tiny, REQUEST, program=[*prefix, HOST], env={"TMPDIR": "/tmp"})
    assert answer == host("ask", tiny, REQUEST)


def under_a_quota(cpus):
    """A command prefix. The cgroup's files are the test's own."""
    return in_own_mounts(
        "mount -t tmpfs none /sys/fs/cgroup; mkdir /sys/fs/cgroup/cpu; cd /sys/fs/cgroup; "
        f"echo {cpus}00000 100000 >cpu.max; "
        f"echo {cpus}00000 >cpu/cpu.cfs_quota_us; echo 100000 >cpu/cpu.cfs_period_us"
    )


def test_the_threads_follow_the_cgroup_quota(tiny):
    cores = len(os.sched_getaffinity(0))
    for quota in {1, min(2, cores), cores + 1}:
        threads = host("threads", tiny, program=[*under_a_quota(quota), HOST])
        assert threads == [str(min(quota, cores))]


EIGHT_CORES = """
#include <string.h>
int sched_getaffinity(int process, size_t size, unsigned char* set) {
  memset(set, 0, size);
  set[0] = 0xFF;
  return 0;
}
"""


@pytest.mark.parametrize(("quota", "threads"), [(4, "4"), (9, "8")])
def test_of_8_visible_cores_it_takes_those_of_its_quota(tiny, tmp_path, quota, threads):
    shim = tmp_path / "cores.so"
    output_of(run("cc", "-shared", "-fPIC", "-xc", "-", "-o", shim, stdin=EIGHT_CORES.encode()))
    program = [*under_a_quota(quota), "env", f"LD_PRELOAD={shim}", HOST]
    assert host("threads", tiny, program=program) == [threads]


@pytest.mark.full
def test_a_german_host_gets_the_same_answer(tiny, tmp_path):
    output_of(run("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"))
    german = {"LOCPATH": tmp_path, "LC_ALL": "de_DE.UTF-8"}
    assert output_of(run("locale", "decimal_point", env=german)) == b",\n"
    german["LSAN_OPTIONS"] = "detect_leaks=0"  # glibc's `newlocale` leaks its copy of LOCPATH.
    assert host("ask", tiny, REQUEST, env=german) == host("ask", tiny, REQUEST)
