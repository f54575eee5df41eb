import msgspec
import pytest

from greenroom.cli import json_pieces, output


class Report(msgspec.Struct, rename={"class_": "class"}):
    first: list
    class_: str
    second: list


@pytest.mark.parametrize("rows", [0, 2, 3, 4, 5])
def test_long_lists_printed_in_pieces_are_the_same_text_as_printed_whole(
    monkeypatch, capsysbinary, rows
):
    listed = [{"job": f"a\n\x9b{number}", "path": [[], [number]]} for number in range(rows)]
    report = Report(listed, "write", [*range(rows), []])
    output.print_json(report)
    whole = capsysbinary.readouterr().out
    monkeypatch.setattr(json_pieces, "_ROWS_AT_ONCE", 2)
    output.print_json(report)
    assert capsysbinary.readouterr().out == whole
    assert msgspec.json.decode(whole, type=Report) == report
    assert (len([*json_pieces.json_pieces(report)]) > 1) == (rows > 1)
