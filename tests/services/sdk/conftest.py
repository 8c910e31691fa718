"""Fixtures for the server that run.ts starts."""

import os
import time
import uuid

import pytest
from everos_cloud import EverOS, EverOSAPIError


@pytest.fixture
def client():
    """A client in a scope of its own."""
    with EverOS(os.environ["EVERKEEP_KEY"], host=os.environ["EVERKEEP_URL"], project_id=uuid.uuid4().hex) as made:
        yield made


def eventually(read, seconds=30):
    """The first truthy value that `read` returns."""
    deadline = time.monotonic() + seconds
    while not (value := read()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def refusal(call, *args, **kwargs):
    """The error of a call that the server has to refuse."""
    with pytest.raises(EverOSAPIError) as caught:
        call(*args, **kwargs)
    return caught.value
