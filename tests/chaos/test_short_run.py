import pytest

from tests.chaos.audit import Audit
from tests.chaos.record import Plan
from tests.chaos.run import run


@pytest.mark.timeout(600)
async def test_with_one_fault_of_each_kind_nothing_is_lost_or_repeated(tmp_path):
    plan = Plan(prompts=24, faults=21, quick=True)
    record = await run(plan, tmp_path)

    assert Audit(record).findings == {}, f"The logs are in {tmp_path}"
    assert len(set(record.faults)) == plan.faults
    assert sum(map(record.ended_in, record.talks)) == plan.prompts
