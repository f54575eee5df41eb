"""What differs in the text of two policies. `diff/` says what differs in their decisions."""

from msgspec import Struct

from greenroom.policy.rules import STAMPS, Policy, Rule


class Changes(Struct, omit_defaults=True):
    """Names and ids only, so that it can be audited."""

    added: list[str] = []
    edited: dict[str, list[str]] = {}  # the keys that changed, by rule
    cleared: dict[str, list[str]] = {}  # those of them that it no longer has
    removed: list[str] = []
    reordered: bool = False
    settings: list[str] = []

    def __str__(self) -> str:
        parts = [f"added {', '.join(self.added)}"] if self.added else []
        for rule, keys in self.edited.items():
            cleared = self.cleared.get(rule, [])
            changed = [key for key in keys if key not in cleared]
            parts += [f"changed {', '.join(changed)} of {rule}"] if changed else []
            parts += [f"took {', '.join(cleared)} off {rule}"] if cleared else []
        parts += [f"removed {', '.join(self.removed)}"] if self.removed else []
        parts += ["reordered the rules"] if self.reordered else []
        parts += [f"set {', '.join(self.settings)}"] if self.settings else []
        return "; ".join(parts) or "no change"


def changes_between(old: Policy, new: Policy) -> Changes:
    were, are = ({rule.id: rule for rule in policy.rules} for policy in (old, new))
    kept = [name for name in are if name in were]
    edited = {name: _differing(were[name], are[name]) for name in kept if were[name] != are[name]}
    cleared = {
        name: [k for k in keys if not getattr(are[name], k)] for name, keys in edited.items()
    }
    return Changes(
        added=[name for name in are if name not in were],
        edited={name: keys for name, keys in edited.items() if keys},
        cleared={name: keys for name, keys in cleared.items() if keys},
        removed=[name for name in were if name not in are],
        reordered=kept != [name for name in were if name in are],
        settings=_differing(old, new),
    )


def _differing(old: Policy | Rule, new: Policy | Rule) -> list[str]:
    keys = (key for key in old.__struct_fields__ if key not in ("rules", *STAMPS))
    return [key for key in keys if getattr(old, key) != getattr(new, key)]
