"""Find the user's own words in metadata, by the names that they are kept under."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from t2a.constraints.language.folding import fold, plain, words
from t2a.constraints.model.parsing import Location, walk

_NAME_LENGTH = 120
_SPEAKER = r"(?:enduser|user|human|customer|requester|requestor|reporter)s?"
_UNTOUCHED = (
    r"(?:raw|original|orig|verbatim|un(?:sanitized|sanitised|filtered|edited|processed|redacted|cleaned))"
)
_SPEECH = (
    r"(?:text|prompt|message|msg|input|request|word|wording|query|question|utterance|instruction|quote"
    r"|ask|chat|said|wrote|typed|asked|transcript|complaint|comment)s?"
)
_QUALIFIER = (
    rf"(?:{_UNTOUCHED}|exact|full|last|first|latest|initial|own|provided|supplied|typed|chat|copy|excerpt)"
)
_FORM = rf"(?:{_QUALIFIER}|text|str|string|content|body|value|history|log|list|snippet|backup|astyped|v\d)"
# Matched against the end of a name whose words are each followed by one space.
_NAME = re.compile(
    rf"(?:^| )(?:{_SPEAKER} ?(?:s )?(?:{_QUALIFIER} ?){{0,3}}(?:{_SPEECH}|raw|verbatim|content)"
    rf"|{_UNTOUCHED} ?{_SPEAKER}(?: ?{_SPEECH})?|{_UNTOUCHED} ?(?:prompt|request|message|msg|input|ask"
    r"|question|utterance|instruction|wording|word|query)s?|(?:raw|verbatim|unsanitized) ?(?:text|query"
    rf"|quote)|(?:prompt|request) (?:{_UNTOUCHED}|as typed)|{_SPEECH} (?:from|of|by) (?:the )?{_SPEAKER}|"
    rf"(?:chat|conversation) (?:history|transcript|log)) ?(?:{_FORM} ){{0,3}}$"
)
_CHINESE_NAME = re.compile(
    r"(?:(?:用户|客户|使用者)的?(?:原始|最初|完整)?的?(?:输入|原话|原文|请求|消息|提问|问题|文本|提示词?"
    r"|指令|留言|发言|说的话|所说|说)|原始(?:用户)?(?:输入|请求|消息|提问|文本|提示词?|指令|需求)|原话|"
    r"(?:聊天|对话)记录)(?:内容|原文|文本)?$"
)
_LABEL = re.compile(r"([^:=\n.;,{}]{2,60})[:=](?=\s{0,4}[\"'“「]?(\w[^\n]{0,40}))")
_NO_WORDS = re.compile(
    r"\W*(?:none|null|n/a|no|yes|true|false|redacted|omitted|withheld|removed|absent|sanitized|\d+"
    r"|[0-9a-f]{32,}|not (?:stored|received|included|kept|available|provided)|无|已脱敏|未保存|)\W*"
)


def find_raw_words(metadata: Mapping[str, Any]) -> Iterator[Location]:
    """Yield the places in the metadata that hold text under a name for the user's words."""
    for at, value in walk(metadata):
        if (
            (isinstance(value, dict) and _is_labelled_entry(value))
            or (at and isinstance(at[-1], str) and _is_named(at) and _holds_words(value))
            or (isinstance(value, str) and _has_labelled_words(value))
        ):
            yield at


def _names_raw_words(name: str) -> bool:
    parts = [part for part in words(name[-_NAME_LENGTH:]) if not part.isdigit()]
    if parts[:1] in (["no"], ["has"], ["contains"], ["sanitized"], ["sanitised"]):
        return False
    return bool(_NAME.search(" ".join(parts) + " ") or _CHINESE_NAME.search("".join(parts)))


def _is_named(at: Location) -> bool:
    """Tell whether the keys name the user's words, also over two levels, as in {"user": {"text": ...}}."""
    keys = [key[-_NAME_LENGTH:] for key in at[-3:] if isinstance(key, str)]
    return _names_raw_words(keys[-1]) or (len(keys) > 1 and _names_raw_words(" ".join(keys[-2:])))


def _holds_words(value: object) -> bool:
    texts = (item for _, item in walk(value) if isinstance(item, str))
    return any(len(text) > _NAME_LENGTH or not _NO_WORDS.fullmatch(fold(text)) for text in texts)


def _is_labelled_entry(entry: dict[str, Any]) -> bool:
    """Recognise a chat turn of the user, or a name and value pair that holds their words."""
    if not any(_holds_words(entry.get(key)) for key in ("content", "text", "value", "message")):
        return False
    labels = map(entry.get, ("role", "speaker", "from", "author", "name", "key", "type", "kind", "label"))
    return any(
        isinstance(label, str) and (fold(label) in ("user", "human", "用户") or _names_raw_words(label))
        for label in labels
    )


def _has_labelled_words(text: str) -> bool:
    """Recognise text such as `user said: hurry up`, also in JSON that is kept in a string."""
    text = plain(text)
    return (":" in text or "=" in text) and any(
        _names_raw_words(label[1]) and _holds_words(label[2]) for label in _LABEL.finditer(text)
    )
