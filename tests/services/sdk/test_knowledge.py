from pathlib import Path

import pytest
from conftest import refusal
from everos_cloud import models

FILES = Path(__file__).parents[2] / "fixtures" / "files"
HANDBOOK = "## Leave\nAsk first.\n### Holidays\nStaff get 25 days.\n## Expenses\nSubmit receipts monthly.\n"


@pytest.fixture
def base(client):
    return client.kb_create("Staff", description="Rules", owner_id="hr").id


def finish(client, queued):
    return client.task_wait(queued.task_id, interval=0.05, max_interval=0.2, raise_on_failure=False)


def ingest(client, base, content=HANDBOOK, **more):
    task = finish(client, client.doc_ingest(base, "Handbook", content, **more))
    assert (task.status, task.task_type) == ("success", "knowledge_document")
    return task.object_id


def test_an_upload_becomes_memory(client):
    key = client.upload(str(FILES / "notice.png"))
    message = {"sender_id": "ann", "role": "user", "content": [{"type": "image", "uri": key, "name": "notice.png"}]}
    client.add(session_id="s", messages=[message], async_mode=False)
    assert "Invoice 4821" in client.search("invoice", user_id="ann", method="keyword").episodes[0].episode


def test_presign_keeps_the_order_and_gives_each_size(client):
    signed = client.presign([{"fileId": kind, "fileName": "a", "fileType": kind} for kind in ("video", "image")])
    assert [(one.file_id, one.object_signed_info.max_size >> 20) for one in signed.object_list] == [("video", 500), ("image", 10)]


def test_bases(client, base):
    assert client.kb_update(base, name="People").description == "Rules"
    assert client.kb_get(base).name == "People"
    assert base in [one.id for one in client.kb_list(owner_id="hr").knowledge_bases]
    assert client.kb_list(owner_id="nobody").total == 0
    assert [client.kb_delete(base).deleted, client.kb_delete(base).deleted] == [True, False]
    assert refusal(client.kb_get, base).status == 404


def test_documents(client, base):
    document = ingest(client, base, {"type": "doc", "uri": client.upload(str(FILES / "report.docx"))})
    assert client.doc_get(base, document).topic_count == 4
    assert "横浜" in client.kb_search(base, "緑茶", include=["content"]).hits[0].content
    assert finish(client, client.doc_ingest(base, "Gone", {"type": "doc", "uri": "none"}, doc_id=document)).status == "failed"
    assert ingest(client, base, doc_id=document) == document
    assert client.doc_update(base, document, title="Rules").updated_fields == ["title"]
    assert [(one.title, one.topic_count) for one in client.doc_list(base).documents] == [("Rules", 3)]
    assert client.doc_delete(base, document).deleted_topics == 3


def test_categories(client, base):
    api = client.knowledge
    category = api.create_category(base, models.CategoryCreateBody(name="Staff")).data.id
    document = ingest(client, base, category_id=category)
    assert api.update_category(base, category, models.CategoryPatchBody(name="People")).data.document_count == 1
    assert [one.name for one in api.list_categories(base).data.categories] == ["People"]
    assert api.delete_category(base, category).data.deleted
    assert client.doc_get(base, document).category_name is None


def test_topics_and_tags(client, base):
    api = client.knowledge
    document = ingest(client, base)
    root, leave, holidays, _ = api.list_topics(base, document, include=["content"]).data.topics
    assert (root.type, holidays.content) == ("root", "### Holidays\nStaff get 25 days.\n")
    assert api.get_topic(base, document, leave.id).data.children_ids == [holidays.id]
    tagged = api.replace_topic_tags(base, document, holidays.id, models.TopicTagReplaceBody(tag_ids=["a", "b"], version=0))
    assert tagged.data.version == 1
    assert [one.id for one in api.list_topics_by_tags(base, ["a", "b"]).data.topics] == [holidays.id]
    assert [one.id for one in api.query_related_tags(base, models.RelatedTagUsageBody(tag_ids=["b", "c"])).data.items] == ["b"]
    assert [one.id for one in client.doc_get(base, document).tags] == ["a", "b"]
    listed = api.search_knowledge(base, models.SearchBody.from_dict({"filters": {"tag_ids": ["a"]}})).data.hits
    assert [(hit.id, hit.retrieval_method) for hit in listed] == [(holidays.id, "filter")]
