"""Aims half of the generated requests at memories that exist, and keeps all of them from naming a URL to fetch."""

import itertools
import json
import os

import schemathesis

KNOWN = json.loads(os.environ["EVERKEEP_KNOWN_IDS"])
NEVER_FETCHED = {"uri": "no-such-upload.txt"}
turns = itertools.cycle([NEVER_FETCHED, NEVER_FETCHED | KNOWN])


def pinned(value, pins):
    if isinstance(value, list):
        return [pinned(item, pins) for item in value]
    if isinstance(value, dict):
        return {
            key: pins[key] if key in pins and isinstance(item, str) else pinned(item, pins)
            for key, item in value.items()
        }
    return value


# Unlike the hooks of generation, this one sees the cases of every phase.
@schemathesis.hook
def before_call(context, case, kwargs):
    deletes = case.method == "DELETE" or "delete" in case.path
    pins = NEVER_FETCHED if deletes else next(turns)
    if isinstance(case.body, (str, bytes)) and "uri" in str(case.body):
        case.body = ""
    case.body = pinned(case.body, pins)
    case.query = pinned(case.query, pins)
    case.path_parameters = pinned(case.path_parameters, pins)
