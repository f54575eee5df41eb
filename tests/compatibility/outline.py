"""A tree of names, its text, and what a change of it does to a program that relies on it.

A line of the text is a path and its members: `job.show steps: failed:boolean name:string`. After
a member, `!` says that it is required, and `~` that some forms of its object require it. A line
such as `a b = c d` stands for all the lines that begin with `c d`.
"""

import textwrap
from dataclasses import dataclass, field

_NEEDS = ("", "~", "!")  # from the least to the most
_WIDTH = 100


@dataclass
class Node:
    types: set[str] = field(default_factory=set)  # and single values, each as `=VALUE`
    members: dict[str, "Node"] = field(default_factory=dict)
    need: str = ""


def as_text(root, title):
    lines, first_seen = [], {}

    def write(node, path):
        if not node.members:
            return
        earlier = first_seen.setdefault(_contents(node), path)
        if earlier != path:
            lines.append(f"{path} = {earlier}")
            return
        members = sorted(node.members.items())
        listed = " ".join(_spelt(name, member) for name, member in members)
        width = max(_WIDTH - len(path) - 2, _WIDTH // 2)
        parts = textwrap.wrap(listed, width, break_long_words=False, break_on_hyphens=False)
        lines.extend(f"{path}: {part}" for part in parts)
        for name, member in members:
            write(member, name if node is root else f"{path} {name}")

    write(root, f"({title})")
    return "".join(f"{line}\n" for line in lines)


def _spelt(name, node):
    return f"{name}{node.need}:{'|'.join(sorted(node.types))}".removesuffix(":")


def _contents(node):
    return tuple(sorted((_spelt(name, one), _contents(one)) for name, one in node.members.items()))


def from_text(text):
    root = Node()

    def at(path):
        node = root
        for name in [] if path.startswith("(") else path.split():
            node = node.members[name]
        return node

    for line in text.splitlines():
        if " = " in line:
            path, earlier = line.split(" = ")
            at(path).members = at(earlier).members
            continue
        path, listed = line.split(": ")
        for member in listed.split():
            name, _, types = member.partition(":")
            bare = name.rstrip("~!")
            at(path).members[bare] = Node(set(types.split("|")) - {""}, need=name[len(bare) :])
    return root


def breaks(old, new, *, is_read=False, path=()):
    """What would stop a program written against `old`, which gives these names or reads them."""
    place = " ".join(path)
    gained = new.types - old.types
    for one in sorted(old.types - new.types):
        if is_read or not _is_taken(one, new.types):
            yield f"{place} lost {one}"
    if is_read and "any" not in old.types:
        yield from (f"{place} may now be {one}" for one in sorted(gained) if "=" not in one)
    if _NEEDS.index(new.need) > _NEEDS.index(old.need):
        yield f"{place} is now required"
    for name, member in sorted(old.members.items()):
        if name in new.members:
            yield from breaks(member, new.members[name], is_read=is_read, path=(*path, name))
        else:
            yield f"{' '.join((*path, name))} is gone"
    was_object = old.members or not any("object" in one for one in gained)
    for name, member in sorted(new.members.items()):
        if name not in old.members and member.need == "!" and was_object:
            yield f"{' '.join((*path, name))} is new, and required"


def _is_taken(one, types):
    """Whether a wider type has taken its place."""
    wider = {"any", one.replace("integer", "number")}
    if one.startswith("="):
        wider |= {"string", "text"}
    return bool(wider & types)
