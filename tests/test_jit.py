"""The cache of compiled kernels."""

import subprocess
import sys

CALLEE = """
from typing import NamedTuple
from footfall.core.jit import kernel

FACTOR = {factor}

class Record(NamedTuple):
    {fields}

@kernel
def scaled(value):
    return FACTOR * value + {offset}
"""
CALLER = """
from callee import Record, scaled
from footfall.core.jit import kernel

@kernel
def caller(record):
    return scaled(record.a)

print(caller(Record(a=1, b=7)), len(caller.stats.cache_hits))
"""


def test_a_cached_kernel_follows_changes_in_another_file(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def run(factor=2, offset=0, fields="a: int; b: int"):
        callee = CALLEE.format(factor=factor, offset=offset, fields=fields)
        (tmp_path / "callee.py").write_text(callee)
        said = subprocess.check_output([sys.executable, "-B", "caller.py"], cwd=tmp_path)
        return tuple(map(int, said.split()))

    assert [run(), run()] == [(2, 0), (2, 1)]
    assert run(factor=3) == (3, 0)
    assert run(offset=10) == (12, 0)
    assert run(fields="b: int; a: int") == (2, 0)
