import pytest

from benchmarks.model_check import FAULTS
from sandbox.tools import ROOT


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_each_fix_that_the_benchmark_takes_out_is_still_in_the_source(fault):
    assert (ROOT / "operator/toolserving" / fault.file).read_text().count(fault.fix) == 1
