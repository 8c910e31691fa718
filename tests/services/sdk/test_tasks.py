import uuid
from datetime import datetime, timedelta, timezone

from conftest import refusal


def test_a_queued_add_is_listed_in_any_scope_and_can_be_waited_for(client):
    session = uuid.uuid4().hex
    client.add(session, [{"role": "user", "content": "I keep bees"}])
    [task] = client.task_list(session_id=session).items
    done = client.task_wait(task.id, interval=0.05)
    assert (done.status, done.task_type) == ("success", "memory_add")
    assert client.task_get(task.id).finished_at >= task.created_at
    assert client.task_list(session_id=session, status="failed").total == 0
    assert refusal(client.task_get, "0" * 32).status == 404


def test_windows_and_stats(client):
    session = uuid.uuid4().hex
    client.add(session, [{"role": "user", "content": "I keep bees"}])
    earlier, later = [(datetime.now(timezone.utc) + timedelta(hours=hours)).isoformat() for hours in (-1, 1)]
    assert client.task_list(session_id=session, start=earlier, end=later).total == 1
    assert client.task_list(session_id=session, start=later).total == 0

    stats = client.tasks.get_task_stats().data
    assert stats.total == sum(stats.by_status.to_dict().values()) > 0
    assert stats.start <= stats.end and stats.by_status.pending == 0
    assert client.tasks.get_task_stats(end=earlier).data.total == 0
