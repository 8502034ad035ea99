"""The values that a statement reads and writes, found from its syntax."""

from .journal import TYPE_CHECKING, read_start
from .values import FUNCTION, MISSING, OPAQUE, attribute, item_of

if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

ONLY_AST = 0x400


def parse_statement(
    file: str, function: "tuple[int, int]", statement: "tuple[int, int]"
) -> "tuple[list[Any], list[Any]]":
    """The longest chains of names, attributes and subscripts that the lines read, and those that they assign."""
    lines = read_start(file, 1 << 24).splitlines(keepends=True)
    body = lines[max(function[0] - 1, 0) : function[1]]
    head = b"if 1:" if body and body[0][:1].isspace() else b""
    tree = None
    # The function alone is much quicker to parse.
    for text in (head + b"\n" * (function[0] - 1) + b"".join(body), b"".join(lines)):
        try:
            tree = tree or compile(text, file, "exec", ONLY_AST, dont_inherit=True)
        except (SyntaxError, ValueError):
            pass
    reads: list[Any] = []
    writes: list[Any] = []
    nodes = [tree] if tree else []
    for node in nodes:
        first, last = getattr(node, "lineno", statement[0]), getattr(node, "end_lineno", None) or statement[1]
        if first > statement[1] or last < statement[0]:
            continue
        if is_chain(node):
            assigned = type(getattr(node, "ctx", None)).__name__ == "Store"
            (writes if assigned else reads).append(node)
            while type(node).__name__ != "Name":
                key = key_of(node)
                nodes += [key] if key else []
                node = inner_of(node)
            continue
        if type(node).__name__ == "AugAssign":
            reads.append(node.target)
        for field in node._fields:
            value = getattr(node, field, None)
            nodes += [child for child in (value if isinstance(value, list) else [value]) if hasattr(child, "_fields")]
    return reads, writes


def inner_of(node: "Any") -> "Any":
    """What a node is a part of. A call of get is a subscript."""
    kind = type(node).__name__
    if kind == "Call" and getattr(node.func, "attr", "") in ("get", "getlist", "pop") and node.args:
        return node.func.value
    return node.value if kind in ("Attribute", "Subscript") else None


def key_of(node: "Any") -> "Any":
    key = node.args[0] if type(node).__name__ == "Call" else getattr(node, "slice", None)
    return getattr(key, "value", None) if type(key).__name__ == "Index" else key


def is_chain(node: "Any") -> bool:
    return node is not None and (type(node).__name__ == "Name" or is_chain(inner_of(node)))


def evaluate(node: "Any", frame: "FrameType") -> "Any":
    kind = type(node).__name__
    if kind == "Name":
        return frame.f_locals.get(node.id, frame.f_globals.get(node.id, MISSING))
    if kind == "Constant":
        return node.value
    if not is_chain(node):
        return MISSING
    owner = evaluate(inner_of(node), frame)
    if owner is MISSING:
        return MISSING
    if kind != "Attribute":
        return item_of(owner, evaluate(key_of(node), frame))
    value = attribute(owner, node.attr)
    # A method uses its object.
    is_method = type(value) is FUNCTION or type(value).__name__ == "method_descriptor"
    return owner if is_method and not issubclass(type(owner), OPAQUE) else value
