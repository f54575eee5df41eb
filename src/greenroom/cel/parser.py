"""From tokens to a tree, by precedence climbing."""

from collections.abc import Callable
from typing import Any, TypeVar

from greenroom.cel import slips
from greenroom.cel.analysis import children
from greenroom.cel.errors import CelSourceError
from greenroom.cel.limits import MAX_HEIGHT, MAX_NESTING, MAX_SOURCE
from greenroom.cel.macro_forms import call_or_macro
from greenroom.cel.tokens import Token, tokenize, too_large
from greenroom.cel.tree import (
    Binary,
    Conditional,
    Constant,
    Index,
    ListOf,
    MapOf,
    Name,
    Node,
    Select,
    Unary,
)
from greenroom.cel.values import INT_MAX, INT_MIN

PRECEDENCE = {
    "||": 1, "&&": 2,
    "==": 3, "!=": 3, "<": 3, "<=": 3, ">": 3, ">=": 3, "in": 3,
    "+": 4, "-": 4, "*": 5, "/": 5, "%": 5,
}  # fmt: skip
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_Item = TypeVar("_Item")


def parse(source: str) -> Node:
    """Raises CelSourceError for any text that is no expression, or is past the limits."""
    if len(source) > MAX_SOURCE:
        raise CelSourceError(f"an expression may have {MAX_SOURCE:,} characters at most")
    parser = _Parser(source)
    if parser.next.kind == "end":
        raise CelSourceError("the expression is empty")
    tree = parser.expression()
    if parser.next.kind != "end":
        raise parser.unexpected()
    if len(parser.tokens) > MAX_HEIGHT:
        _check_height(tree)
    return tree


def _check_height(tree: Node) -> None:
    level = [tree]
    for _ in range(MAX_HEIGHT):
        level = [child for node in level for child in children(node)]
    if level:
        message = f"more than {MAX_HEIGHT} operations are chained here"
        raise CelSourceError(message, level[0].start, "split the expression")


def _halves(operator: Any, terms: list[Node]) -> list[Node]:
    """`&&` and `||` are associative, so a long chain can be a shallow tree."""
    middle = (len(terms) + 1) // 2
    return [
        Binary(operator, *_halves(operator, half), start=half[0].start, end=half[-1].end)
        if len(half) > 1
        else half[0]
        for half in (terms[:middle], terms[middle:])
    ]


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = tokenize(source)
        self.ahead = iter(self.tokens)
        self.next = self.last = next(self.ahead)
        self.nesting = 0

    def take(self) -> Token:
        self.last, self.next = self.next, next(self.ahead, self.next)
        return self.last

    def skip(self, kind: str) -> bool:
        return self.next.kind == kind and bool(self.take())

    def text(self, token: Token) -> str:
        text = self.source[token.start : token.end]
        if isinstance(token.value, str | bytes) and token.kind == "constant":
            return "string"
        return f"'{text}'"

    def unexpected(self) -> CelSourceError:
        token = self.next
        if token.kind == "," and (slip := slips.thousands_comma(self.source, token.start)):
            return slip
        fix = slips.fix_after_value(self.source, token.start, token.end)
        return CelSourceError(f"unexpected {self.text(token)}", token.start, fix)

    def close(self, opening: Token) -> None:
        closing = _CLOSING[opening.kind]
        if self.skip(closing):
            return
        if self.next.kind == "end" or self.next.kind in _CLOSING.values():
            message = f"this '{opening.kind}' is never closed"
            raise CelSourceError(message, opening.start, f"add '{closing}'")
        raise self.unexpected()

    def expression(self) -> Node:
        if self.nesting > MAX_NESTING:
            message = f"brackets are nested more than {MAX_NESTING} deep"
            raise CelSourceError(message, self.last.start, "split the expression")
        self.nesting += 1
        branches = []
        start, node = self.next.start, self.binary(1)
        while self.skip("?"):
            question, then = self.last, self.binary(1)
            if not self.skip(":"):
                fix = "write test ? a : b, and bracket any inner choice"
                raise CelSourceError("this '?' has no ':'", question.start, fix)
            branches.append((start, node, then))
            start, node = self.next.start, self.binary(1)
        for start, test, then in reversed(branches):
            node = Conditional(test, then, node, start=start, end=self.last.end)
        self.nesting -= 1
        return node

    def binary(self, lowest: int) -> Node:
        start, left = self.next.start, self.operand()
        while (level := PRECEDENCE.get(self.next.kind, 0)) >= lowest:
            operator = self.take().value
            right = self.binary(level + 1)
            if operator in ("&&", "||"):
                terms = [left, right]
                while self.skip(operator):
                    terms.append(self.binary(level + 1))
                left, right = _halves(operator, terms)
            left = Binary(operator, left, right, start=start, end=self.last.end)
        return left

    def operand(self) -> Node:
        signs = []
        while self.next.kind in ("!", "-"):
            signs.append(self.take())
        start = self.next.start
        if signs and signs[-1].kind == "-" and type(self.next.value) in (int, float):
            start = signs.pop().start
            node = self.constant(-self.take().value, start)
        else:
            node = self.primary()
        while self.next.kind in (".", "["):
            node = self.member(node, start)
        for sign in reversed(signs):
            node = Unary(sign.value, node, start=sign.start, end=self.last.end)
        return node

    def constant(self, value: Any, start: int) -> Node:
        if type(value) is int and not INT_MIN <= value <= INT_MAX:
            raise too_large(start)
        # In a list, 1,000 would pass for two numbers.
        if self.source[start] == "0" and (slip := slips.thousands_comma(self.source, start - 1)):
            raise slip
        return Constant(value, start=start, end=self.last.end)

    def primary(self) -> Node:
        before, token = self.last, self.take()
        match token.kind:
            case "name":
                return self.name(token)
            case "constant":
                return self.constant(token.value, token.start)
            case "(":
                node = self.expression()
                self.close(token)
                return node
            case "[":
                items = self.listed(token, self.expression)
                return ListOf(items, start=token.start, end=self.last.end)
            case "{":
                entries = self.listed(token, self.entry)
                return MapOf(entries, start=token.start, end=self.last.end)
            case "end":
                raise CelSourceError(f"a value is missing after {self.text(before)}", token.start)
        fix = "put text in ' or \" quotes" if token.kind == "field" else None
        raise CelSourceError(f"a value is missing before {self.text(token)}", token.start, fix)

    def name(self, token: Token) -> Node:
        if meant := slips.FOREIGN_NAMES.get(token.value):
            raise CelSourceError(f"CEL has no '{token.value}'", token.start, f"write {meant}")
        if token.value in slips.RESERVED:
            raise CelSourceError(f"'{token.value}' is a reserved word", token.start)
        if not self.skip("("):
            return Name(token.value, start=token.start, end=token.end)
        arguments = self.listed(self.last, self.expression)
        return call_or_macro(token, None, arguments, token.start, self.last.end)

    def member(self, operand: Node, start: int) -> Node:
        opening = self.take()
        if opening.kind == "[":
            key = self.expression()
            self.close(opening)
            return Index(operand, key, start=start, end=self.last.end)
        field = self.take()
        if field.kind == "name" and self.skip("("):
            arguments = self.listed(self.last, self.expression)
            return call_or_macro(field, operand, arguments, start, self.last.end)
        if field.kind in ("name", "field"):
            return Select(operand, field.value, start=start, end=field.end)
        word = self.source[field.start : field.end]
        fix = f"write ['{word}'] in place of .{word}" if word.isalpha() else None
        raise CelSourceError("a field's name is missing after '.'", field.start, fix)

    def entry(self) -> tuple[Node, Node]:
        key = self.expression()
        if not self.skip(":"):
            fix = "write a map as {'key': 1}, and a list as ['a', 'b']"
            raise CelSourceError("':' is missing after this key", key.start, fix)
        return key, self.expression()

    def listed(self, opening: Token, read: Callable[[], _Item]) -> tuple[_Item, ...]:
        items = []
        while self.next.kind not in (_CLOSING[opening.kind], "end"):
            items.append(read())
            if not self.skip(","):
                break
        self.close(opening)
        return tuple(items)
