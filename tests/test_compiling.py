"""Functions compiled at their first call, by processes that share a cache."""

import os
import pickle
import subprocess
import sys

import pytest

from earnest.arrays import compiled

LOOPS = """
from earnest.arrays import compiled

@compiled
def double(number):
    return 2 * number
"""
IMPORTS = """
import subprocess, sys
from earnest import compiling
from loops import double
"""
# The second process calls the function while the first is compiling it.
RIVALS = """
second = '''
from earnest import compiling
from loops import double
compiling._PATIENCE = {patience}
compiling.sleep = lambda _, sleep=compiling.sleep: (print("waiting", flush=True), sleep(0.1))
print(double(2), "compiled" if double.stats.cache_misses else "loaded")
'''
said = []
def start():
    global rival
    rival = subprocess.Popen([sys.executable, "-c", second], stdout=subprocess.PIPE, text=True)
    said.append(rival.stdout.readline())
with compiling.on_compiling(start):
    double(1)
print([*said, *rival.stdout][-1].strip())
"""


@pytest.fixture
def python(tmp_path):
    (tmp_path / "loops.py").write_text(LOOPS)

    def run(script, **variables):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        command = [sys.executable, "-c", IMPORTS + script]
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).strip()

    return run


@compiled
def _square(number):
    return number * number


def _cube(number):
    return number * _square(number)


_inlined_cube = compiled(_cube, inline="always")


@compiled
def _sum_of_powers(number):
    return _square(number) + _inlined_cube(number)


def test_compiled_functions_call_each_other_and_travel():
    assert _sum_of_powers(3) == pickle.loads(pickle.dumps(_sum_of_powers))(3) == 36


def test_an_import_loads_no_numba_and_makes_no_cache(python, tmp_path):
    assert python("print('numba' in sys.modules)") == "False"
    assert not (tmp_path / "cache").exists()


def test_a_process_waits_for_what_another_is_compiling(python):
    assert python(RIVALS.format(patience=600)) == "4 loaded"


def test_but_not_for_ever(python):
    assert python(RIVALS.format(patience=-1)) == "4 compiled"


def test_only_a_function_that_the_cache_could_hold_and_lacks_is_announced(python):
    script = "with compiling.on_compiling(lambda: print('missing')): print(double(1))"
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    assert python(script, **nowhere) == "2"
    assert python(script).split() == ["missing", "2"]
    assert python(script) == "2"


def test_an_exit_between_writes_leaves_the_cache_whole(python, tmp_path):
    asked_to_leave_while_saving = """
import os, threading
from numba.core.caching import IndexDataCacheFile as File
save = File._save_data
def slowly(*arguments):
    leaving = threading.Thread(target=compiling.between_writes, args=[lambda: os._exit(0)])
    leaving.start()
    leaving.join(0.5)
    save(*arguments)
File._save_data = slowly
double(1)
"""
    python(asked_to_leave_while_saving)
    assert {file.suffix for file in (tmp_path / "cache").rglob("*.nb*")} == {".nbi", ".nbc"}
