"""An empty network namespace, in which a test can name any host and reach only the servers that it starts itself."""

import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

_MARK = "REPLAY_TEST_ISOLATED"
_LOOPBACK_UP_THEN_EXEC = """
import fcntl, os, signal, socket, struct, sys
with socket.socket() as any_socket:
    fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execvp(sys.argv[1], sys.argv[1:])
"""
_PREFIX = ["unshare", "-rnm", sys.executable, "-I", "-S", "-c", _LOOPBACK_UP_THEN_EXEC]


@functools.cache
def _why_unavailable():
    try:
        trial = subprocess.run([*_PREFIX, "true"], capture_output=True, text=True)
    except OSError as error:
        return str(error)
    return (trial.stderr.strip() or "unshare failed") if trial.returncode else None


def isolated(*command):
    """`command`, changed so that it runs in a new namespace with loopback up. Skips the test where there are none."""
    if reason := _why_unavailable():
        pytest.skip(f"needs an unprivileged network namespace: {reason}")
    return [*_PREFIX, *map(str, command)]


def is_isolated():
    """The mark names the namespace that was left, so setting it by mistake does not pass for isolation."""
    outer = os.environ.get(_MARK, "")
    return outer.startswith("net:") and outer != _namespace()


def _namespace():
    return str(Path("/proc/self/ns/net").readlink())


def isolate_module(name):
    """Call as `isolate_module(__name__)` on the last line of a test module.

    Its tests, with their fixtures, then run in a second pytest inside one namespace, and a single test stands for them
    outside. To pick among them: `python -m tests.support.namespaces FILE -k WORD`.
    """
    if is_isolated():
        return
    module = sys.modules[name]
    for test in [each for each in vars(module) if each.startswith(("test", "Test"))]:
        delattr(module, test)

    def test_in_an_empty_network_namespace():
        inner = _pytest(module.__file__, "-q", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if inner.returncode:
            pytest.fail(inner.stdout, pytrace=False)

    module.test_in_an_empty_network_namespace = test_in_an_empty_network_namespace


def _pytest(*arguments, **options):
    command = isolated(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    # Inside, every user is root, and would be sent to the real root's folder.
    with tempfile.TemporaryDirectory() as own:
        environment |= {_MARK: _namespace(), "PYTEST_DEBUG_TEMPROOT": own}
        return subprocess.run(command, env=environment, **options)


if __name__ == "__main__":
    sys.exit(_pytest(*sys.argv[1:]).returncode)
