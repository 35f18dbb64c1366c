"""Running a call again and again, and killing it at random moments until it gets to its end."""

import multiprocessing
import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path


def finished_files(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(path): (folder / path).read_bytes() for path in paths if "/." not in f"/{path}"}


def whole_and_killed(setup, call, folder):
    """The files that `call` writes to `out` when left alone, and when killed over and over."""
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, __file__, setup, call, folder], check=True, env=environment, timeout=200)
    return finished_files(folder / "whole"), finished_files(folder / "killed")


def main(setup, call, folder):
    names = {}
    exec(setup, names)  # Once, so that the kills strike the work and not the imports.

    def work(out):
        with suppress(names["seldkit"].SeldkitError if out.name == "killed" else ()):  # It may have finished.
            exec(call, names | {"out": out})

    def is_killed(out, after_s):
        process = multiprocessing.get_context("fork").Process(target=work, args=[Path(folder, out)])
        process.start()
        process.join(after_s)
        process.kill()
        process.join()
        assert process.exitcode <= 0
        return process.exitcode < 0

    started, rng, kills = time.monotonic(), random.Random(0), 0
    is_killed("whole", None)
    whole_s = time.monotonic() - started
    while is_killed("killed", whole_s * rng.uniform(0, 0.1 * (kills + 1))):
        kills += 1
    assert kills


if __name__ == "__main__":
    main(*sys.argv[1:])
