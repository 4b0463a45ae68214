"""Runs exported tests as `python FILE` would, each in a fork that has torch but no opsieve.

It takes a list of [file, environment] on stdin, and prints a list of [status, stderr].
"""

import json
import os
import runpy
import sys
import tempfile
import traceback

import torch

torch.set_num_threads(1)
# Its first call imports a great deal.
torch.use_deterministic_algorithms(False)
sys.modules["opsieve"] = None


def run(file, environment, log):
    os.environ.update(environment)
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    sys.argv = [file]
    try:
        runpy.run_path(file, run_name="__main__")
    except SystemExit as end:
        return int(end.code)
    except BaseException:
        traceback.print_exc()
    return 99


results = []
for file, environment in json.load(sys.stdin):
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        if (child := os.fork()) == 0:
            os._exit(run(file, environment, log))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        log.seek(0)
        results.append([status, log.read()])
print(json.dumps(results))
