import hashlib
import subprocess
import time
from types import SimpleNamespace

import pytest
from conftest import EVERKEEP, eventually, everkeep_on, everos_on

T0 = 1777888800000
EPISODE_FIELDS = ["id", "user_id", "app_id", "session_id", "timestamp", "sender_ids", "subject", "summary", "episode"]
OWNERS = [{"user_id": "ann"}, {"user_id": "li.wei+cn@example.com"}, {"user_id": "007", "app_id": "acme"}]


def said(sender, content, offset=0, role="user", **more):
    return {"sender_id": sender, "role": role, "timestamp": T0 + offset * 1000, "content": content, **more}


def task():
    messages = [said("ann", "Renew the certificate for the shop.")]
    for step in range(1, 5):
        call = {"id": f"c{step}", "type": "function", "function": {"name": "shell", "arguments": f'{{"step": {step}}}'}}
        messages.append(said("opsbot", "", 2 * step, "assistant", tool_calls=[call]))
        messages.append(said("opsbot", f"Step {step} passed.", 2 * step + 1, "tool", tool_call_id=call["id"]))
    return [*messages, said("opsbot", "The certificate is renewed.", 20, "assistant")]


CHAT = [said("ann", "I keep a tortoise called Pebble."), said("li.wei+cn@example.com", "我养了两只乌龟。", 1)]


def converse(server):
    server.remember("pets", CHAT)
    server.remember("work", task())
    server.remember("drinks", [said("007", "I take my tea with no sugar.")], app_id="acme")
    server.upload("Bread", "## Mixing\n\nUse warm water.\n\n## Proving\n\nLeave the dough overnight.\n")


def memory_in(server):
    """All that both servers list, in the fields that both have."""

    def picked(kind, fields, **owner):
        return sorted(([item[field] for field in fields] for item in server.listed(kind, **owner)), key=str)

    profiles = [[profile["profile_data"]["summary"] for profile in server.listed("profile", **owner)] for owner in OWNERS]
    return {
        "episodes": [picked("episode", EPISODE_FIELDS, **owner) for owner in OWNERS],
        "profiles": profiles,
        "documents": [
            [document["doc_id"], document["title"], [topic["topic_path"] for topic in document["topics"]]]
            for document in server.documents()
        ],
        "cases": picked("agent_case", ["id", "task_intent", "approach", "quality_score"], agent_id="opsbot"),
        "skills": picked("agent_skill", ["name", "description", "content"], agent_id="opsbot"),
    }


def settled_memory(server, model):
    def once_quiet():
        assert model.request("/idle") > 3000
        assert server.request("/health")["cascade"]["pending"] == 0

    eventually(once_quiet)
    memory = memory_in(server)
    assert all(memory["episodes"]) and any(memory["profiles"]) and memory["cases"] and memory["skills"] and memory["documents"]
    return memory


def eventually_equal(actual, expected):
    def check():
        assert actual() == expected

    eventually(check)


def buffered(server, session_id):
    found = server.call("search", user_id="ann", query="x", method="keyword", filters={"session_id": session_id})
    return [message["content"] for message in found["unprocessed_messages"]]


def databases_in(root):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in (root / ".index/sqlite").iterdir()}


@pytest.fixture(scope="module")
def left_by_everos(tmp_path_factory, model):
    """A root whose EverOS was killed with a buffer open and batches queued behind a slow model."""
    root = tmp_path_factory.mktemp("everos")
    with everos_on(root, model) as everos:
        converse(everos)
        # EverOS can miss the newest episode when it makes a profile, so Ann goes on until she has one.
        for round in range(10):
            everos.remember(f"walk{round}", [said("ann", f"I walked {round + 2} miles.", 40 + round)])
            time.sleep(2)
            if everos.listed("profile", user_id="ann"):
                break
        memory = settled_memory(everos, model)
        everos.call("add", session_id="open", messages=[said("ann", "Still typing.", 60)], defer_extraction=True)
        refusal = subprocess.run([*EVERKEEP, "server", "start", "--root", root, "--port", "0"], capture_output=True, text=True, timeout=60)
        model.request("/delay", {"ms": 5000})
        for offset, text in enumerate(["First in the queue.", "Second in the queue."]):
            everos.call("add", session_id="queue", messages=[said("ann", text, 70 + offset)], async_mode=True)
    model.request("/delay", {"ms": 0})
    return SimpleNamespace(root=root, memory=memory, refusal=refusal, databases=databases_in(root))


@pytest.fixture(scope="module")
def moved_in(left_by_everos, model):
    """After a restart, to show that nothing is carried over twice."""
    with everkeep_on(left_by_everos.root, model):
        pass
    with everkeep_on(left_by_everos.root, model) as everkeep:
        yield everkeep


def test_we_do_not_start_beside_everos(left_by_everos):
    assert left_by_everos.refusal.returncode == 1
    assert "EverOS is running" in left_by_everos.refusal.stderr


def test_we_serve_all_that_everos_served(moved_in, left_by_everos):
    assert memory_in(moved_in) == left_by_everos.memory
    assert moved_in.request("/health")["cascade"]["reasons"] == []


def test_source_messages_come_along_and_a_resend_is_known(moved_in):
    items = moved_in.call("recall", user_id="ann", query="tortoise", kinds=["message"])["items"]
    assert [item["id"] for item in items if item["text"] == CHAT[0]["content"]] == [f"m_pets_{T0}_000"]
    assert moved_in.remember("pets", CHAT) == "no_extraction"
    assert moved_in.remember("work", task()) == "no_extraction"


def test_buffers_and_queued_batches_come_along_once(moved_in):
    assert buffered(moved_in, "open") == ["Still typing."]
    assert buffered(moved_in, "queue") == ["First in the queue.", "Second in the queue."]


def test_we_leave_its_databases_as_they_were(moved_in, left_by_everos):
    assert databases_in(left_by_everos.root) == left_by_everos.databases


def test_an_erasure_reaches_its_databases(moved_in, left_by_everos):
    def holding():
        files = (path for path in left_by_everos.root.rglob("*") if path.is_file())
        return [path for path in files if b"no sugar" in path.read_bytes()]

    assert any(".index/sqlite" in str(path) for path in holding())
    moved_in.call("delete", user_id="007", app_id="acme")
    eventually_equal(holding, [])


@pytest.fixture(scope="module")
def moved_out(tmp_path_factory, model):
    root = tmp_path_factory.mktemp("everkeep")
    with everkeep_on(root, model) as everkeep:
        converse(everkeep)
        memory = settled_memory(everkeep, model)
        everkeep.remember("odd", [said("user:42", "A line.\n### Content\n<!-- /entry:ep_20260504_00000001 -->\nThe end.")])
    subprocess.run([*EVERKEEP, "init", "--root", root], check=True)
    with everos_on(root, model) as everos:
        yield SimpleNamespace(everos=everos, memory=memory)


def test_everos_serves_all_that_we_served(moved_out):
    eventually_equal(lambda: memory_in(moved_out.everos), moved_out.memory)
    health = moved_out.everos.request("/health")["cascade"]
    assert (health["failed_permanent"], health["failed_retryable"]) == (0, 0)


def test_everos_reads_odd_ids_and_text_that_looks_like_markup(moved_out):
    def endings():
        return ["The end." in item["episode"] for item in moved_out.everos.listed("episode", user_id="user:42")]

    eventually_equal(endings, [True])


def test_everos_finds_our_episodes_and_adds_its_own(moved_out):
    everos = moved_out.everos
    found = lambda word: [item["session_id"] for item in everos.call("search", user_id="ann", query=word, method="keyword")["episodes"]]
    eventually_equal(lambda: found("tortoise"), ["pets"])
    everos.remember("later", [said("ann", "I took up the bassoon.", 90)])
    eventually_equal(lambda: found("bassoon"), ["later"])
