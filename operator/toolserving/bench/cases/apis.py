"""A case in chat form, sent on another API."""

import msgspec

from toolserving.bench.cases.case import Case, fingerprint
from toolserving.judge.apis import Api


def on_api(case: Case, api: Api) -> Case:
    """It gets a key of its own, so that it is compared only with an answer on the same API."""
    return case if api == case.api else msgspec.structs.replace(case, api=api, key=fingerprint([api, case.key], 16))
