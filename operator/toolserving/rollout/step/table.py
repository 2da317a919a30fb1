"""Every transition of a rollout. An event does nothing in a state that has no row for it."""

from collections.abc import Sequence
from typing import Any

from toolserving.rollout import events as on
from toolserving.rollout.states import (
    AwaitingApproval,
    Canary,
    Empty,
    Fetching,
    Gating,
    Held,
    Idle,
    OnTrial,
    Recovering,
    Serves,
    Settled,
    Shadowing,
    Sharing,
    Shifting,
    Starting,
    Withdrawing,
)
from toolserving.rollout.step import exposure, ledger, live, recovery, requests, serving, trial, verification
from toolserving.rollout.step.row import Row

PASSED = (Shadowing, AwaitingApproval, Canary)

# fmt: off
TABLE: Sequence[Row[Any]] = (
    #   in these states             this event            does this                    and may lead to
    # The spec asks for a revision
    Row([Idle, Empty, Settled],     on.NewRevision,       trial.begin,                 [Starting]),
    Row([Idle],                     on.HeldBefore,        trial.show_hold,             [Held]),
    Row([Idle, OnTrial, Serves],    on.PassedBefore,      serving.restore,             [Idle, Shifting]),
    Row([OnTrial, Held],            on.Superseded,        trial.drop,                  [Idle]),
    Row([],                         on.Vetoed,            trial.veto),
    # A candidate is tried
    Row([Starting],                 on.NeedsFetch,        trial.fetch,                 [Fetching]),
    Row([Fetching],                 on.FetchOver,         trial.start,                 [Starting]),
    Row([Starting],                 on.NeedsLoan,         trial.borrow),
    Row([Fetching, Starting],       on.CameUp,            trial.admit,                 [Gating]),
    Row([Fetching, Starting],       on.TimedOut,          trial.give_up,               [Held, Idle]),
    Row([Gating, *PASSED],          on.WentDown,          trial.start_again,           [Starting]),
    Row([OnTrial],                  on.KeepsCrashing,     trial.reject,                [Held, Idle]),
    Row([Gating],                   on.GateDue,           ledger.begin_run),
    Row([OnTrial],                  on.GateEnded,         trial.take_verdict,          [Held, Idle]),
    Row([Gating, Shadowing],        on.NeedsApproval,     trial.await_approval,        [AwaitingApproval]),
    Row(PASSED,                     on.NeedsGate,         trial.gate_again,            [Gating]),
    Row([OnTrial, Empty],           on.Cleared,           serving.promote,             [Idle, Settled]),
    Row([OnTrial, Serves],          on.Cleared,           serving.promote,             [Idle, Shifting]),
    # Real traffic tries it
    Row([Gating, AwaitingApproval], on.NeedsShadow,       exposure.shadow,             [Shadowing]),
    Row([OnTrial],                  on.ShadowEnded,       exposure.end_shadow,         [Held, Idle]),
    Row([OnTrial, Settled],         on.NeedsCanary,       exposure.share,              [Canary, Sharing]),
    Row([Canary],                   on.NextStep,          exposure.take_step),
    Row([OnTrial],                  on.CanaryEnded,       exposure.end_canary,         [Held, Idle]),
    Row([Sharing],                  on.CanaryLeft,        exposure.withdraw,           [Withdrawing]),
    # The stable revision serves
    Row([Shifting, Withdrawing],    on.TookOver,          serving.settle,              [Settled]),
    Row([Settled],                  on.Cooled,            serving.retire_warm),
    Row([Settled],                  on.VerificationDue,   ledger.begin_run),
    Row([Serves],                   on.VerificationEnded, verification.take_verdict,   [Idle, Shifting]),
    Row([Serves],                   on.PodsTested,        verification.take_pod_tests, [Idle, Shifting]),
    Row([Serves],                   on.Regressed,         serving.roll_back,           [Idle, Shifting]),
    Row([Serves],                   on.PodFellSick,       live.name_sick_pod),
    Row([Serves],                   on.Found,             live.take_finding),
    # The status and the ledger are lost
    Row([Empty],                    on.TracesFound,       recovery.wait,               [Recovering]),
    Row([Recovering],               on.NothingFound,      recovery.start_afresh,       [Empty]),
    Row([],                         on.FoundServing,      recovery.keep_serving,       [Idle, Settled, Shifting]),
    # A user asks
    Row([OnTrial],                  on.Approve,           requests.approve),
    Row([OnTrial],                  on.Abort,             requests.abort,              [Held, Idle]),
    Row([OnTrial],                  on.Force,             requests.force),
    Row([Held],                     on.Force,             requests.force_held,         [Starting]),
    Row([Serves],                   on.Rollback,          requests.roll_back,          [Idle, Shifting]),
    Row([Serves],                   on.Verify,            requests.verify),
    Row([],                         on.Retry,             requests.retry),
    Row([],                         on.Refresh,           requests.refresh),
    Row([],                         on.Unfit,             requests.refuse),
    # Something is learnt
    Row([],                         on.Noted,             ledger.take_note),
)
# fmt: on
