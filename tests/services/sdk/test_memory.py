import json
import os
import re

from conftest import eventually, refusal
from everos_cloud import EverOS
from everos_cloud.models import EditInputOperationsInner, FilterNode

T0 = 1_777_888_800_000
ALIAS = re.compile("[0-9a-f]{24}")


def said(text, at=0, **more):
    return {"sender_id": "ann", "role": "user", "content": text, "timestamp": T0 + at, **more}


def remember(client, text, session="s", at=0):
    """Returns the new episode."""
    client.add(session, [said(text, at)])
    assert client.flush(session).status == "extracted"
    return episodes(client)[0]


def episodes(client, filters=None):
    return client.get("episode", user_id="ann", filters=filters and FilterNode.from_dict(filters)).episodes


def profile(client):
    return eventually(lambda: client.get("profile", user_id="ann").profiles)[0]


def edit(client, *operations):
    return client.edit("ann", [EditInputOperationsInner.from_dict(operation) for operation in operations])


def test_add_is_queued_by_default_and_flush_waits_for_it(client):
    assert client.add("s", [said("I keep bees")]).status == "queued"
    assert client.add("s", [said("A week later", 7 * 86_400_000)]).status == "queued"
    assert client.flush("s").status == "extracted"
    assert len(episodes(client)) == 2
    assert client.flush("s").status == "no_extraction"
    assert client.add("s", [{"role": "user", "content": "Hello"}], async_mode=False).status == "accumulated"


def test_get_and_search_show_the_same_aliases(client):
    episode = remember(client, "I live in Berlin")
    [fact] = eventually(lambda: episodes(client)[0].atomic_facts)
    assert ALIAS.fullmatch(episode.id) and ALIAS.fullmatch(fact.id)
    assert (episode.tags, episode.edited_at, episode.type) == ([], None, "Conversation")
    known = profile(client)
    assert known.created_at <= known.updated_at

    for method in ["keyword", "vector", "hybrid", "agentic"]:
        found = client.search("Berlin", user_id="ann", method=method, top_k=5, include_profile=True)
        assert [hit.id for hit in found.episodes] == [episode.id]
        assert [hit.id for hit in found.profiles] == [known.id]
    [hit] = client.search("Berlin", user_id="ann").episodes
    assert 0 <= hit.score <= 1 and [one.id for one in hit.atomic_facts] == [fact.id]


def test_filters_as_the_sdk_sends_them(client):
    remember(client, "Tea", "one")
    remember(client, "Coffee", "two", 1)
    client.add("two", [said("More coffee", 2)])
    assert [one.session_id for one in episodes(client, {"session_id": "one"})] == ["one"]
    # The SDK sends a plain dict's conditions as empty nodes.
    assert client.get("episode", user_id="ann", filters={"AND": [{"session_id": "one"}]}).total_count == 2
    found = client.search("coffee", user_id="ann", filters=FilterNode.from_dict({"session_id": "two"}))
    assert [message.content.actual_instance for message in found.unprocessed_messages] == ["More coffee"]


def test_update_reaches_the_facts_and_the_profile(client):
    episode = remember(client, "I live in Berlin")
    assert "Berlin" in profile(client).profile_data["summary"]
    updated = client.update(episode.id, episode="Ann: I live in Lisbon", reason={"code": "other", "note": "Moved"})
    assert (updated.unchanged, updated.subject, updated.summary) == (False, episode.subject, "Ann: I live in Lisbon")
    eventually(lambda: episodes(client)[0].reflect_state == "done")
    assert [fact.content for fact in episodes(client)[0].atomic_facts] == ["I live in Lisbon"]
    eventually(lambda: "Lisbon" in profile(client).profile_data["summary"])
    assert client.update(episode.id, episode="Ann: I live in Lisbon").unchanged
    assert refusal(client.update, "0" * 24, subject="None").status == 404


def test_edit(client):
    data = {"category": "pet", "description": "Has a cat", "since": 2020}
    added = edit(client, {"action": "add", "type": "explicit_info", "data": data})
    item = {"type": "explicit_info", "item_id": added.results[0].new_item_id}
    edited = edit(
        client,
        {**item, "action": "update", "data": {"description": "Has two cats"}},
        {**item, "action": "delete", "item_id": "ei_" + "0" * 24},
    )
    assert ([result.status for result in edited.results], edited.version) == (["applied", "rejected"], added.version + 1)
    expected = {**data, "description": "Has two cats", "evidence": None, "observed_at": None, "item_id": item["item_id"]}
    assert edited.profile["explicit_info"] == profile(client).profile_data["explicit_info"] == [expected]
    assert ALIAS.fullmatch(client.feedback(profile(client).id, "positive", memory_type="profile", item_id=item["item_id"]).id)

    error = refusal(client.edit, "ann", [{"action": "add", "type": "explicit_info", "data": data}])
    assert error.status == 422 and "from_dict" in error.body
    assert client.edit("ann", [{**item, "action": "delete"}]).profile["explicit_info"] == []


def test_tags_and_feedback(client):
    episode = remember(client, "I keep bees")
    bound = client.tag_bind("episode", [episode.id, "0" * 24], ["a", "b"])
    assert (bound.requested, bound.matched) == (2, 1)
    assert client.tag_unbind("episode", [episode.id], ["a"]).matched == 1
    assert [one.tags for one in episodes(client, {"tag": "b"})] == [["b"]]
    assert client.tag_replace("episode", [episode.id], []).matched == 1
    assert episodes(client, {"tag": "b"}) == []

    assert client.feedback(episode.id, "negative", reason="outdated", note="Sold", suggestion="Kept bees").id
    assert refusal(client.feedback, "0" * 24, "positive").status == 404


def test_cases_and_skills(client):
    messages = [said("Fix the build")]
    for step in range(4):
        call = {"id": f"c{step}", "type": "function", "function": {"name": "shell", "arguments": json.dumps([step])}}
        messages.append(said("", step, sender_id="bot", role="assistant", tool_calls=[call]))
        messages.append(said("Passed", step, sender_id="shell", role="tool", tool_call_id=call["id"]))
    client.add("s", [*messages, said("Fixed", 9, sender_id="bot", role="assistant")])
    client.flush("s")

    [skill] = eventually(lambda: client.get("agent_skill", agent_id="bot").agent_skills)
    [case] = client.get("agent_case", agent_id="bot").agent_cases
    assert skill.source_case_ids == [case.id] and skill.created_at <= skill.updated_at
    found = client.search("fix the build", agent_id="bot", top_k=5)
    assert ([hit.id for hit in found.agent_cases], [hit.id for hit in found.agent_skills]) == ([case.id], [skill.id])
    assert client.feedback(case.id, "positive", memory_type="agent_case").id
    assert client.feedback(skill.id, "positive", memory_type="agent_skill").id

    assert client.delete(session_id="s").filters == ["session_id"]
    assert client.get("agent_case", agent_id="bot").agent_cases == []
    assert client.get("agent_skill", agent_id="bot").total_count == 1
    assert client.delete(agent_id="bot").count == 1


def test_delete(client):
    first = remember(client, "Tea", "one")
    remember(client, "Coffee", "two", 1)
    remember(client, "Cocoa", "three", 2)
    assert client.delete_by_ids([first.id, "0" * 24], reason="privacy").success
    assert refusal(client.delete_by_ids, ["nonsense"]).status == 422
    assert client.delete(user_id="ann", session_id="two").filters == ["user_id", "session_id"]
    assert [one.session_id for one in episodes(client)] == ["three"]
    assert client.delete(user_id="ann").count >= 1
    assert episodes(client) == []
    assert refusal(client.delete).status == 422


def test_a_wrong_key_is_refused_and_a_trailing_slash_is_not():
    url = os.environ["EVERKEEP_URL"]
    assert refusal(EverOS("wrong", host=url).get, "episode", user_id="ann").status == 401
    assert EverOS(os.environ["EVERKEEP_KEY"], host=url + "/").get("episode", user_id="ann").episodes == []
