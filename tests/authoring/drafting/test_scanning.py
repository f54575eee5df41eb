import json

from greenroom.authoring.build import FAILURE_CODES
from greenroom.authoring.drafting.evaluation.scanning import credentials_in
from greenroom.core.diagnostic import Place


def test_a_failure_code_is_no_credential_though_what_resembles_it_is():
    text = json.dumps(["secret:hunter2hunter2", *FAILURE_CODES], indent=2)
    assert list(credentials_in({"report.json": text}, [])) == [Place("report.json", 2)]
