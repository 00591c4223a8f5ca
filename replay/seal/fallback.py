"""The weaker seal, for machines without namespaces: proxy and CA variables, and a shim in every Python process."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence

from replay.seal import shim
from replay.seal.endpoints import Endpoint
from replay.seal.gateway import Listeners
from replay.seal.proxy import Proxy
from replay.server.running import listen, url_of


def start_behind_proxy(
    command: Sequence[str], proxy: Proxy, allowed: Sequence[Endpoint], port: int
) -> tuple[subprocess.Popen[bytes], Listeners]:
    for_proxy, for_shim = listen("127.0.0.1", port), listen("127.0.0.1", 0)
    folder = proxy.bundle.with_name("shim")
    folder.mkdir()
    shutil.copyfile(shim.__file__, folder / "sitecustomize.py")
    (folder / shim.SETTINGS_FILE).write_text(json.dumps({"port": for_shim.getsockname()[1], "allowed": allowed}))
    search_path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    url = url_of(for_proxy)
    environment = os.environ | proxy.variables(url) | {"REPLAY_URL": url, "PYTHONPATH": search_path}
    return subprocess.Popen(command, env=environment, close_fds=False), Listeners(for_proxy, [for_shim])
