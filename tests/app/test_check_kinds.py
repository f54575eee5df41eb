from greenroom.app.cases.check_kinds import KINDS
from greenroom.spec.checks import CHECK_KINDS


def test_the_editor_has_every_field_of_every_kind_of_check():
    assert {name: {field.key for field in kind.fields} for name, kind in KINDS.items()} == {
        name: {field.alias or key for key, field in model.model_fields.items()}
        for name, model in CHECK_KINDS.items()
    }
