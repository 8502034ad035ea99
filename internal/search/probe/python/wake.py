"""Wakes a dormant attack in a copy of a value. What others share stays as it is."""

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# These hold every input of a request, or are no data at all.
NO_DATA = ("Request", "Handler", "Proxy", "module", "function", "method")


def wake(value: "Any", room: int = 12) -> "Any":
    kind = type(value)
    try:
        if isinstance(value, str):
            return kind(str.replace(value, "pgzzz", "alert")) if "pgzzz" in value else value
        if isinstance(value, (bytes, bytearray)):
            return value.replace(b"pgzzz", b"alert") if b"pgzzz" in value else value
        if room <= 0 or isinstance(value, type) or kind.__name__.endswith(NO_DATA):
            return value
        if isinstance(value, (list, tuple)):
            items = [wake(item, room - 1) for item in value]
            return value if are_same(items, value) else getattr(kind, "_make", kind)(items)
        return wake_members(value, room)
    except Exception:  # noqa: BLE001 - a value that cannot be copied must not fail the request
        return value


def are_same(woken: "Any", others: "Any") -> bool:
    return all(one is other for one, other in zip(woken, others))


def wake_members(value: "Any", room: int) -> "Any":
    is_dict = isinstance(value, dict)
    members = value if is_dict else vars(value)
    woken = {key: wake(item, room - (1 if is_dict else 4)) for key, item in dict.items(members)}
    if are_same(woken.values(), dict.values(members)):
        return value
    kind: Any = type(value)
    copy = kind.__new__(kind)
    getattr(copy, "__dict__", {}).update(getattr(value, "__dict__", {}))
    dict.update(copy if is_dict else vars(copy), woken)
    return copy


vars(builtins).update(_proofgate_wake=wake, _proofgate_wake_call=lambda *args, **keywords: wake((args, keywords)))
