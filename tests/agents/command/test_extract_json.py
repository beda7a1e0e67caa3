import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2a.agents.command.extract_json import AgentReportedError, extract_answer, printed_text

ANSWER = json.dumps({"claim": 'a "}" and ```json\n{}\n``` 日元', "evidence": [{"path": "a.py"}]}, indent=1)
REPLY = f"Here it is:\n```json\n{ANSWER}\n```\nDone."
CLAUDE = {"type": "result", "subtype": "success", "is_error": False, "session_id": "s", "result": REPLY}
CODEX = [{"type": "thread.started", "thread_id": "t"}, {"type": "turn.started"}]


def lines(*events):
    return "\n".join(map(json.dumps, events))


def codex_item(kind, text):
    return {"type": "item.completed", "item": {"id": "item_0", "type": kind, "text": text}}


def gemini_chunk(role, text):
    return {"type": "message", "role": role, "content": text, "delta": True}


@pytest.mark.parametrize(
    "output",
    [
        ANSWER,
        REPLY,
        f"Sure! {ANSWER} I left metadata as {{}}, see [1].",
        f"[info] using {{model}}\n{ANSWER}\n[1] a footnote",
        f"```\n{ANSWER}",
        f"Here: ```json {ANSWER}```",
        f'<think>\n```json\n{{"draft": 1}}\n```\n</think>\n{ANSWER}',
        f'```json\n{{"claim": "first try"}}\n```\nWait, better:\n```json\n{ANSWER}\n```',
        f'It starts {{"claim": and so on.\n{REPLY}',
        f"{REPLY}\n```python\nrows = [1, 2]\n```",
        json.dumps(CLAUDE),
        json.dumps([{"type": "system", "subtype": "init"}, CLAUDE]),
        lines({"type": "system", "subtype": "init"}, {"type": "assistant", "message": {}}, CLAUDE),
        lines(
            *CODEX,
            {"type": "error", "message": "Reconnecting"},
            codex_item("agent_message", "Reading {}"),
            codex_item("agent_message", ANSWER),
            codex_item("reasoning", "{}"),
            {"type": "turn.completed"},
        ),
        "Loaded cached credentials.\n" + json.dumps({"response": REPLY, "stats": {"models": {}}}, indent=2),
        lines(
            {"type": "init"},
            gemini_chunk("user", "{}"),
            gemini_chunk("assistant", REPLY[:30]),
            gemini_chunk("assistant", REPLY[30:]),
            {"type": "result", "status": "success"},
        ),
    ],
)
def test_the_answer_is_found_as_written(output):
    assert extract_answer(output) == (ANSWER, "")


def test_structured_output_is_preferred_to_the_prose_beside_it():
    assert extract_answer(json.dumps({**CLAUDE, "structured_output": {"a": 1}})) == ('{"a": 1}', "")


def test_expected_keys_tell_the_answer_from_a_later_example():
    output = f'{ANSWER}\nThen set:\n```json\n{{"rounding": "half-even"}}\n```'
    assert extract_answer(output, ["claim", "evidence"]) == (ANSWER, "")


@pytest.mark.parametrize(
    "answer",
    ['{"response": "{}"}', '{"type": "result", "result": "1"}', '{"error": "none"}', "42", '{"a":NaN,"a":1}'],
)
def test_an_answer_that_resembles_an_envelope_or_needs_validation_is_left_alone(answer):
    assert extract_answer(answer) == (answer, "")


@pytest.mark.parametrize(
    "output",
    [
        ANSWER[:-3],
        '{"claim": "x", "evidence": [{"path": "a.py"}],}',
        '{claim: "x", evidence: [{"path": "a.py"}]}',
        f'```json\n{{"example": 1}}\n```\n```json\n{ANSWER[:-3]}\n```',
        "[" * 100_000 + "]" * 100_000,
    ],
    ids=range(5),
)
def test_no_piece_of_a_broken_answer_passes_for_the_answer(output):
    assert "broken JSON" in extract_answer(output, ["claim"])[1]


@pytest.mark.parametrize("reply", ["", "I cannot help with that."])
def test_an_envelope_around_prose_is_not_the_answer(reply):
    text, problem = extract_answer(json.dumps({**CLAUDE, "result": reply}))
    assert text == reply and "no JSON" in problem


@pytest.mark.parametrize(
    "output",
    [
        json.dumps({**CLAUDE, "is_error": True, "result": "over quota"}),
        lines(*CODEX, {"type": "turn.failed", "error": {"message": "over quota"}}),
        lines({"type": "thread.started"}, {"type": "error", "message": "over quota"}),
        json.dumps({"error": {"type": "ApiError", "message": "over quota", "code": 429}}),
        lines({"type": "init"}, {"type": "result", "status": "error", "error": {"message": "over quota"}}),
    ],
)
def test_a_failure_in_an_envelope_is_reported_in_its_own_words(output):
    with pytest.raises(AgentReportedError, match="over quota"):
        extract_answer(output)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_colours_and_byte_order_marks_are_dropped(encoding):
    assert printed_text('\x1b[1;32m["円"]\x1b[0m'.encode(encoding)) == '["円"]'


@given(st.dictionaries(st.text(), st.text() | st.lists(st.integers()), min_size=1), st.booleans())
def test_any_object_survives_chatter(value, fenced):
    answer = json.dumps(value, ensure_ascii=False)
    assert extract_answer(f"Well [see 2]:\n```\n{answer}\n```" if fenced else f"So {answer}. Bye") == (
        answer,
        "",
    )
