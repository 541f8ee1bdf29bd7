"""Runs the corpus on Taichi, and writes the results as JSON to the file named. Taichi may crash, so each case forks."""

import json
import os
import sys
import tempfile
import traceback
from pathlib import Path

from . import cases, options_for, plain


def run(ti, case):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as result:
        if os.fork() == 0:
            try:
                ti.init(ti.cpu, offline_cache=False, cpu_max_num_threads=2, **options_for(ti, case))
                sys.stdout.flush()
                os.dup2(output.fileno(), 1)
                value = plain(case.program(ti))
                ti.sync()
                sys.stdout.flush()
                output.seek(0)
                result.write(json.dumps(output.read() if case.printed else value))
            except Exception:  # noqa: BLE001
                json.dump(traceback.format_exc(0), result)
            finally:
                result.flush()
                os._exit(0)
        os.wait()
        result.seek(0)
        return json.loads(result.read() or '"crashed"')


if __name__ == "__main__":
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
    import taichi

    results = {name: run(taichi, case) for name, case in cases().items() if not case.extension}
    Path(sys.argv[1]).write_text(json.dumps(results))
