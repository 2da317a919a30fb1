"""LoRA adapters, from the first apply to a fine-tune that forgets how to call tools."""

import json

import pytest

SUPPORT = {"name": "support", "model": "acme/support-lora", "revision": "a" * 40}
SALES = {"name": "sales", "model": "acme/sales-lora", "revision": "b" * 40}


@pytest.mark.usefixtures("brief_gates")
def test_adapters_are_served_and_one_that_loses_its_calls_is_rejected_by_name(serve, faults):
    serving = serve(model={"adapters": [SUPPORT]}, engine=faults.engine("first"))

    with serving.traffic("--model=support") as traffic:
        faults.set("first", "lose-calls@sales")
        serving.edit(model={"adapters": [SUPPORT, SALES]})
        serving.wait_until("Rejected")
        assert "The adapter sales failed." in serving.message
        assert "adapter sales" in serving.run("history").stdout
        assert f"(none) → acme/sales-lora@{'b' * 40}" in serving.run("diff").stdout
        assert json.loads(serving.run("report", "--adapter=sales", "-o", "json").stdout)["verdict"] == "fail"

        faults.set("first")
        serving.ask("retry")
        serving.wait_until("Ready")
        serving.wait_for(
            "live calls", lambda status: (live := status.stable.live) and "support" in (live.adapters or {})
        )

    assert traffic.failures == []
    tested = json.loads(serving.run("report", "-o", "json").stdout)["adapters"]
    assert {name: its["checks"]["cost"]["status"] for name, its in tested.items()} == {
        "sales": "skipped",
        "support": "pass",
    }, "only one of them had a baseline"
    assert f"support: acme/support-lora at {'a' * 40}, gate 100%, live 100%" in serving.run("status").stdout
    assert json.loads(serving.run("top", "-o", "json").stdout)["revisions"][0]["adapters"][0]["adapter"] == "support"

    serving.edit(model={"adapters": [SUPPORT, SALES | {"model": "acme/whole-model"}]})
    cause = f"the adapter sales (acme/whole-model@{'b' * 40}) has no adapter_config.json"
    serving.wait_for("the cause", lambda _: cause in serving.message)
