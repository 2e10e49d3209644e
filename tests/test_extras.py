import sys

import pytest

from helpers.extras import require_extra


def test_an_absent_library_is_named_with_its_mend(monkeypatch):
    require_extra("xlsxwriter", "A workbook")
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    with pytest.raises(ModuleNotFoundError, match=r"A workbook needs xlsxwriter.*\[book\]"):
        require_extra("xlsxwriter", "A workbook")
