"""What real traffic does to a revision that has passed its gate, and to one of its pods."""

import pytest

from tests.unit.rollout.api import is_leaving
from tests.unit.rollout.world import World, is_ready

WELL, BROKEN = {"good": 40}, {"good": 30, "bad": 10}
BOTH = {"callers": "12"}


def promoted(history=WELL | BOTH, **spec):
    """The second revision has taken over from a first that served this traffic."""
    world = World(**spec).run().traffic(10, lambda pod: history)
    return world.change_engine("second").run(minutes=2)


def verified(world):
    return world.status.condition("Verified").reason


def name(pod):
    return pod["metadata"]["name"]


def test_a_revision_that_breaks_real_calls_is_rolled_back_and_a_retry_starts_afresh():
    world = promoted(replicas=2).restart().lose_status()

    world.traffic(10, lambda pod: (BROKEN if world.label(pod) == "second" else WELL) | BOTH).run()

    assert (world.status.phase, world.reason, world.serving) == ("RolledBack", "LiveRegression", ["first"] * 2)
    assert "fell from 100% (320 of 320 calls) to 75%" in world.message
    assert "schema_violation in search" in world.message
    assert world.status.candidate.live.schema_accuracy == 0.75

    world.ask("retry").run(minutes=3).traffic(10, lambda pod: WELL | BOTH)
    assert (world.serving, world.run().status.live_accuracy) == (["second"] * 2, "100%")


def test_a_sole_agent_whose_replies_leak_is_enough():
    world = promoted(WELL).traffic(10, lambda pod: BROKEN | {"fault": "leaked_markup"}).run()

    assert world.serving == ["first"] and "intact replies fell" in world.message


def test_a_sole_agent_that_retries_in_vain_a_few_times_is_not_enough():
    world = promoted({"good": 500}).traffic(5, lambda pod: {"good": 120, "bad": 6}).run()

    assert world.serving == ["second"]


@pytest.mark.parametrize(("probation", "serving"), [("24h", "first"), ("3m", "second")])
def test_a_fall_after_many_good_calls_is_rolled_back_while_probation_lasts(probation, serving):
    world = promoted({"good": 500}, rollout={"probation": probation})
    world.traffic(50, lambda pod: {"good": 600}).run(minutes=3)

    world.traffic(10, lambda pod: {"good": 450, "bad": 50} if world.label(pod) == "second" else {}).run()

    assert world.serving == [serving]
    assert "got worse of late" in world.message if serving == "first" else verified(world) == "BelowFloor"


@pytest.mark.parametrize(
    "traffic",
    [{"tool": "new"} | BOTH, {"callers": "34"}, {"callers": "1"}],
    ids=["a new tool", "new clients", "one caller of two"],
)
def test_what_may_fail_on_any_revision_is_told_and_rolls_nothing_back(traffic):
    world = promoted().traffic(10, lambda pod: WELL | BOTH).traffic(15, lambda pod: {"bad": 100} | traffic)

    assert (world.serving, world.status.phase, verified(world)) == (["second"], "Ready", "BelowFloor")

    world.traffic(30, lambda pod: {"good": 150} | BOTH)
    assert verified(world) == "Passed"
    assert world.events[-2:] == ["LiveFailure", "LiveRecovery"]


@pytest.mark.parametrize(
    ("served", "failing", "serving"),
    [
        pytest.param("1/1 2/2", "1/9 2/9", "second", id="a stranger poses as the known callers"),
        pytest.param("1/1 7/9 8/9", "7/9 8/9", "second", id="a client has long posed as several"),
        pytest.param("1/5 2/5 9/5 8/9", "9/5 8/9", "second", id="a client comes through the gateway and around it"),
        pytest.param("1/5 2/5", "1/5", "second", id="one caller behind a gateway"),
        pytest.param("1/5 1/6 2/5 2/6", "1/5 1/6", "second", id="one caller behind two"),
        pytest.param("1/5 2/5", "1/5 2/5", "first", id="all callers behind a gateway"),
        pytest.param("1/3 2/4", "1/5 1/6 2/5 2/6", "first", id="all callers behind two new ones"),
        pytest.param("1 2", "1/5 2/5", "first", id="the predecessor's pods did not tell of peers"),
    ],
)
def test_callers_that_one_peer_names_are_that_peers_word(served, failing, serving):
    world = promoted(WELL | {"callers": served.split()})

    world.traffic(10, lambda pod: {"good": 20, "bad": 20, "callers": failing.split()}).run()

    assert world.serving == [serving]


@pytest.mark.parametrize(
    ("spec", "why"),
    [({"live": {"onRegression": "alert"}}, "is alert"), ({"rollout": {"probation": "1m"}}, "probation is over")],
)
def test_a_regression_that_is_not_rolled_back_is_not_verified(spec, why):
    world = promoted(**spec).traffic(10, lambda pod: BROKEN | BOTH).restart().lose_status().run()

    assert (world.serving, world.reason, verified(world)) == (["second"], "LiveRegression", "LiveRegression")
    assert why in world.message and world.events.count("LiveFailure") == 1


def test_a_first_revision_that_goes_wrong_after_a_long_good_record_is_not_verified():
    world = World().run().traffic(25, lambda pod: {"good": 2000}).run(days=2)

    world.traffic(5, lambda pod: {"good": 20, "bad": 80}).run(minutes=2)

    assert (world.serving, verified(world)) == (["first"], "BelowFloor")


def test_pods_that_cannot_be_read_are_named_and_nothing_is_concluded():
    world = promoted()
    world.judges.unreachable = True

    world.traffic(40, lambda pod: BROKEN | BOTH)

    assert (world.serving, verified(world)) == (["second"], "Passed")
    assert f"cannot read the counters of pod {name(world.selected()[0])}" in world.status.warnings[0]


class TestOneSickPod:
    LEAKS = {"bad": 40, "fault": "leaked_markup"} | BOTH

    @pytest.mark.parametrize("unavailable", [0, 1])
    def test_it_is_replaced_above_the_floor_and_its_revision_stays(self, unavailable):
        world = promoted(replicas=2, rollout={"maxUnavailable": unavailable})
        sick, fewest = name(world.selected()[0]), []
        world.after_write = lambda *_: fewest.append(len(world.serving))

        world.traffic(30, lambda pod: self.LEAKS if name(pod) == sick else WELL | BOTH).run()

        assert sick not in map(name, world.all("Pod")) and min(fewest) == 2 - unavailable
        assert (world.serving, verified(world), world.events[-1]) == (["second"] * 2, "Passed", "SickPod")
        assert sick in world.entries[-1].message

    def test_its_first_faults_are_not_held_against_its_revision(self):
        world = World(replicas=2).run()
        sick = name(world.selected()[0])

        world.traffic(120, lambda pod: {"good": 2} | (self.LEAKS | {"bad": 2} if name(pod) == sick else BOTH))

        assert "SickPod" in world.events and "LiveFailure" not in world.events

    def test_one_that_goes_on_failing_is_told_of_though_its_sibling_is_too_idle_to_show_it_sick(self):
        world = World(replicas=2).run()
        busy, idle = world.selected()
        world.judges.reply(idle, good=3, callers="1")

        world.traffic(30, lambda pod: self.LEAKS if name(pod) == name(busy) else {})

        assert (verified(world), "SickPod" in world.events) == ("BelowFloor", False)

    def test_with_no_gpu_to_spare_it_waits_and_says_why(self):
        world = World(gpus=2, replicas=2).run()
        sick = name(world.selected()[0])

        world.traffic(30, lambda pod: self.LEAKS if name(pod) == sick else WELL | BOTH)

        assert len(world.serving) == 2 and "raise rollout.maxUnavailable" in world.status.warnings[0]
        assert sick not in map(name, world.edit(rollout={"maxUnavailable": 1}).run().all("Pod"))

    def test_one_that_hangs_is_replaced_and_one_that_is_idle_or_slow_is_not(self):
        world = World(replicas=3).run()
        hung, slow, idle = world.selected()
        for pod in hung, slow:
            world.judges.reply(pod, good=1, hung=1)

        for _ in range(3):
            world.run(minutes=2).judges.reply(slow, good=1)

        assert {name(hung), name(slow), name(idle)} - set(map(name, world.all("Pod"))) == {name(hung)}
        assert "worked on no token" in world.entries[-1].message

    def test_replacing_is_paced_and_stops_when_it_does_not_help(self):
        world = World(replicas=2).run()
        well = name(world.selected()[0])

        for _ in range(5):
            world.traffic(5, lambda pod: WELL | BOTH if name(pod) == well else self.LEAKS).run(minutes=9)

        times = [entry.at for entry in world.entries if entry.event == "SickPod"]
        assert len(times) == 3 and (times[2] - times[0]).total_seconds() >= 1200
        assert verified(world) == "SickPods" and "does not help" in world.message
        assert all(is_ready(pod) and not is_leaving(pod) for pod in world.selected())
