"""The shape of each expression's value, and what in it cannot work on the shapes that it reads."""

from collections.abc import Collection, Mapping
from itertools import product
from typing import NamedTuple, TypeAlias

from greenroom import cel
from greenroom.authoring.build import shapes
from greenroom.authoring.build.naming import nearest, offer
from greenroom.authoring.build.shapes import BOOL, NEVER, TEXT, Form, Shape, either, item_of
from greenroom.cel import tree
from greenroom.cel.analysis import constant_text
from greenroom.cel.tree import Node
from greenroom.cel.values import Kind, kind_of

Variables: TypeAlias = Mapping[str, Shape]
UNKNOWN_FIELD, WRONG_TYPE = "expression:unknown-field", "expression:wrong-type"
_OF_JSON: frozenset[Kind] = frozenset({"null", "bool", "int", "double", "string"})
_COMPUTED = shapes.unknown("its type is known only once it is computed")


class Slip(NamedTuple):
    code: str
    message: str
    fix: str | None = None


class Unknown(NamedTuple):
    path: str
    near: str | None = None  # offers a listed field


class Reading:
    """Of one expression. `tested` are the field names that its flow looks for with `has`."""

    def __init__(self, steps: Variables, tested: Collection[str]) -> None:
        self._steps, self._tested = steps, tested
        self.slips: list[Slip] = []
        self.doubts: list[Slip] = []  # what may well be a mistake, and can work
        self.unknown: dict[str, Unknown] = {}  # by why it is not known: the first path that is so

    def shape(self, node: Node, variables: Variables) -> Shape:
        path = cel.path_of(node)
        if path and len(path) == 2 and path[0] == "steps" and "steps" not in variables:
            return self._steps.get(path[1], NEVER)
        if path and path[0] not in variables and path[0] != "steps":  # a type's name
            return _COMPUTED
        match node:
            case tree.Constant():
                return shapes.constant(node.value) if kind_of(node.value) in _OF_JSON else _COMPUTED
            case tree.Name():
                return variables.get(node.name, _COMPUTED)
            case tree.Select():
                owner = self.shape(node.operand, variables)
                if path == ("input", node.field):
                    self._doubt_if_optional(owner, node.field)
                return self._field(node.operand, owner, node.field)
            case tree.Has():
                self._field(node.operand, self.shape(node.operand, variables), node.field)
                return BOOL
            case tree.Macro():
                return self._macro(node, variables)
        return self._combined(node, [self.shape(one, variables) for one in cel.children(node)])

    def need(self, shape: Shape, what: str, *kinds: Kind) -> bool:
        """Whether it may be of one of these kinds."""
        if shape.forms and not shape.of_kind("dyn", *kinds):
            self.slips.append(Slip(WRONG_TYPE, f"{what} needs {shapes.plain(*kinds)}, not {shape}"))
            return False
        return True

    def _combined(self, node: Node, below: list[Shape]) -> Shape:
        match node:
            case tree.ListOf():
                return shapes.row(below)
            case tree.MapOf():
                keys = [constant_text(key) for key, _ in node.entries]
                if None in keys:
                    return Shape([Form("map", others="any", item=either(below[1::2]))])
                return shapes.record(dict(zip(map(str, keys), below[1::2], strict=True)))
            case tree.Conditional():
                self.need(below[0], "'?'", "bool")
                return either(below[1:])
            case tree.Index():
                return self._index(node, *below)
            case tree.Call(function="dyn"):
                return shapes.unknown("it is read through dyn()")
            case tree.Binary(operator="==" | "!="):
                self._compared(node.left, below[0], node.right)
                self._compared(node.right, below[1], node.left)
            case tree.Binary(operator="in"):
                for item in node.right.items if isinstance(node.right, tree.ListOf) else ():
                    self._compared(node.left, below[0], item)
                if len(below[1].of_kind("list")) == len(below[1].present):
                    items = either(map(item_of, below[1].of_kind("list")))
                    self._compared(node.right, items, node.left, "never holds")
        return self._applied(node, below)

    def _field(self, operand: Node, owner: Shape, name: str) -> Shape:
        shown, maps = cel.unparse(operand), owner.of_kind("map")
        found = [form.by_name[name] for form in maps if name in form.by_name]
        is_listed = bool(found)
        known = list(dict.fromkeys(one for form in maps for one in form.by_name))
        near = None if is_listed else nearest(name, known)
        for form in owner.of_kind("map", "dyn"):
            if name not in form.by_name and (
                form.kind == "dyn" or form.is_open or name in form.required
            ):
                values = form.item if form.kind == "map" and form.item else item_of(_dyn(form))
                found.append(values)
                if not is_listed and (form.fields or values.of_kind("dyn")):
                    why = form.why or "its fields are not known"
                    self.unknown.setdefault(why, Unknown(f"{shown}.{name}", near))
        if found or not owner.forms:
            return either(found)
        if maps and name in self._tested and not near:
            why = f"no schema lists {name!r}, which the flow tests for"
            self.unknown.setdefault(why, Unknown(f"{shown}.{name}"))
            return shapes.unknown(why)
        if maps:
            fix = offer(name, known, "its fields are")
            self.slips.append(Slip(UNKNOWN_FIELD, f"{shown} has no field {name!r}", fix))
        else:
            message = f"{shown} is {owner}, so it has no field {name!r}"
            self.slips.append(Slip(WRONG_TYPE, message, _way_in(shown, owner, name)))
        return NEVER

    def _doubt_if_optional(self, given: Shape, name: str) -> None:
        may_lack = (name in one.by_name and name not in one.required for one in given.forms)
        if name not in self._tested and any(may_lack):
            message = f"the input may lack {name!r}, and this then fails"
            fix = f"list it under `required`, or test has(input.{name})"
            self.doubts.append(Slip("optional-input", message, fix))

    def _index(self, node: tree.Index, owner: Shape, key: Shape) -> Shape:
        if (name := constant_text(node.key)) is not None:
            return self._field(node.operand, owner, name)
        found = [item_of(form) for form in owner.of_kind("list", "dyn")]
        is_number = bool(key.forms) and not key.of_kind("string", "dyn")
        for form in () if is_number and found else owner.of_kind("map"):
            found += form.by_name.values()
            found += [form.item or item_of(_dyn(form))] if form.is_open else []
        shown = cel.unparse(node.operand)
        if is_number and not any(form.is_open for form in owner.of_kind("map")):
            fits = self.need(owner, f"{shown}[…]", "list")
        else:
            fits = self.need(owner, f"{shown}[…]", "list", "map")
        return either(found) if fits else NEVER

    def _macro(self, node: tree.Macro, variables: Variables) -> Shape:
        what, over = f"{node.name}()", self.shape(node.over, variables)
        self.need(over, f"{cel.unparse(node.over)}.{what}", "list", "map")
        keys = [_COMPUTED if form.is_open else TEXT for form in over.of_kind("map")]
        item = either([*map(item_of, over.of_kind("list", "dyn")), *keys])
        inside = {**variables, node.variable: item}
        if node.only is not None:
            self.need(self.shape(node.only, inside), what, "bool")
        body = self.shape(node.body, inside)
        if node.name == "map":
            return shapes.list_of(body)
        self.need(body, what, "bool")
        return shapes.list_of(item) if node.name == "filter" else BOOL

    def _compared(self, node: Node, shape: Shape, other: Node, verb: str = "is never") -> None:
        """A text that is none of a schema's choices. Unless it is close to one, the schema may
        only be behind its server."""
        text, forms = constant_text(other), shape.present
        if text is not None and all(form.choices and not form.is_written for form in forms):
            choices = [one for form in forms for one in form.choices or () if type(one) is str]
            if text in choices or not choices:
                return
            message = f"{cel.unparse(node)} {verb} {text!r}"
            if near := nearest(text, choices):
                self.slips.append(Slip(WRONG_TYPE, message, near))
            else:
                fix = offer(text, choices, "its choices are")
                self.doubts.append(Slip("unlisted-value", f"by its schema, {message}", fix))

    def _applied(self, node: Node, below: list[Shape]) -> Shape:
        """An operator or a function: CEL's own checker is asked about each choice of types."""
        if not all(shape.forms for shape in below):
            below = [shape if shape.forms else _COMPUTED for shape in below]
        operands = cel.children(node)
        names = {id(one): f"_{at}" for at, one in enumerate(operands)}
        bare = cel.rewrite(
            node, lambda one: tree.Name(names[id(one)]) if id(one) in names else None
        )
        results: set[Kind] = set()
        errors = []
        for kinds in product(*(dict.fromkeys(f.kind for f in shape.present) for shape in below)):
            types = {f"_{at}": cel.Type(kind) for at, kind in enumerate(kinds)}
            try:
                results.add(cel.check(bare, types).kind)
            except cel.CelSourceError as error:
                errors.append(error)
        if not results:
            message = f"{errors[0].message}, in {cel.unparse(node)}"
            self.slips.append(Slip(WRONG_TYPE, message, errors[0].fix))
        return either(_result(kind, node, below) for kind in sorted(results))


def _result(kind: Kind, node: Node, below: list[Shape]) -> Shape:
    if kind == "list" and isinstance(node, tree.Binary):
        lists = (form for shape in below for form in shape.of_kind("list", "dyn"))
        return shapes.list_of(either(map(item_of, lists)))
    if kind == "list":  # split()
        return shapes.list_of(TEXT)
    if kind in _OF_JSON:
        return shapes.plain(kind)
    unknown = [_dyn(form) for shape in below for form in shape.of_kind("dyn")]
    return Shape(unknown[:1]) if unknown else _COMPUTED


def _dyn(form: Form) -> Form:
    return Form("dyn", form.why)


def _way_in(shown: str, owner: Shape, name: str) -> str | None:
    if name in ("length", "size", "count") and owner.of_kind("list", "string"):
        return f"write size({shown})"
    if owner.of_kind("list"):
        return f"write {shown}[0].{name}, or {shown}.map(one, one.{name})"
    return None


def tested_names(node: Node) -> set[str]:
    """The fields that it looks for, by `has(a.b)` or `'b' in a`."""
    names = set()
    for one in cel.walk(node):
        if isinstance(one, tree.Has):
            names.add(one.field)
        elif isinstance(one, tree.Binary) and one.operator == "in":
            names.add(constant_text(one.left) or "")
    return names
