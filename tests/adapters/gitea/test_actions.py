"""Gitea Actions, with the test in the place of the runner."""

import httpx

from tests.contracts.forge import BRANCH
from tests.support.gitea import until

WORKFLOW = """\
name: CI
on: push
jobs:
  lint: {runs-on: here, steps: [{run: make lint}]}
  test: {runs-on: here, steps: [{run: make test}]}
"""
NOW = "2030-01-01T00:00:00Z"


def fail_both_jobs(repo):
    with httpx.Client(base_url=f"{repo.gitea.url}/api/actions/runner.v1.RunnerService", trust_env=False) as http:

        def call(method, **body):
            return http.post(f"/{method}", json=body).raise_for_status().json()

        token = repo.call("sam", "POST", "/actions/runners/registration-token")["token"]
        runner = call("Register", name="tests", token=token, labels=["here"])["runner"]
        http.headers.update({"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]})
        for _ in range(2):
            task = until(lambda: call("FetchTask").get("task"), "a job")
            lines = ["Starting", f"\x1b[31m{task['context']['job']} failed\x1b[0m"]
            call("UpdateLog", taskId=task["id"], rows=[{"time": NOW, "content": line} for line in lines], noMore=True)
            call("UpdateTask", state={"id": task["id"], "result": "RESULT_FAILURE", "stoppedAt": NOW})


async def test_each_failed_job_has_its_own_log(rig):
    head = rig.push(BRANCH, {".gitea/workflows/ci.yml": WORKFLOW})
    fail_both_jobs(rig.repo)

    checks = await rig.forge.checks(rig.path, head)

    assert [(check.name, check.state) for check in checks] == [
        ("CI / lint (push)", "failed"),
        ("CI / test (push)", "failed"),
    ]
    assert checks[0].url.startswith(f"{rig.server.url}/{rig.path}/actions/")
    assert [await rig.forge.log(rig.path, check) for check in checks] == [
        "Starting\nlint failed\n",
        "Starting\ntest failed\n",
    ]
