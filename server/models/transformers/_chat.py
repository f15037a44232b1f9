"""A conversation as text. The model's own template is not rendered: each message gets a short header instead."""

from collections.abc import Mapping, Sequence

import _vramlens
from _text import UNREAD
from _trainers import is_a

Message = Mapping[str, object]


def is_batch(conversation: Sequence[object]) -> bool:
    return is_a(conversation, (list, tuple)) and len(conversation) > 0 and is_a(conversation[0], (list, tuple))


def parts_of(conversation: Sequence[Message]) -> list[Message]:
    """Every message's role and content, in order, as parts of the form {"type": "text", "text": ...}."""
    if _vramlens.is_unknown(conversation):
        return [{"type": "text", "text": UNREAD}]
    parts: list[Message] = []
    for message in conversation:
        role, content = message.get("role"), message.get("content")
        parts.append({"type": "text", "text": f"<{role if is_a(role, str) else 'user'}>\n"})
        if not _vramlens.is_unknown(content) and isinstance(content, (list, tuple)):
            parts += [part if is_a(part, dict) else {"type": "text", "text": part} for part in content]
        elif content is not None or _vramlens.is_unknown(content):
            parts.append({"type": "text", "text": content})
        parts.append({"type": "text", "text": "\n"})
    return parts


def medium_of(part: Message) -> str:
    kind = part.get("type")
    return str(kind).removesuffix("_url") if is_a(kind, str) else "image" if "image" in part else "text"


def chat_text(conversation: Sequence[Message], placeholders: Mapping[str, str]) -> str:
    """`placeholders` gives what stands in the text for an image, a video or a clip."""
    pieces = [
        part.get("text") if medium_of(part) == "text" else placeholders.get(medium_of(part), "")
        for part in parts_of(conversation)
    ]
    return "".join(str(piece) if is_a(piece, str) else UNREAD for piece in pieces)
