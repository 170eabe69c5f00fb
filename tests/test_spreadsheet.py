import duckdb
import pytest

from sitecanon.spreadsheet import csv_cell, csv_cell_sql

FORMULAS = ["=1+1", "+1", "-1", "@a", "\t=1", "\r=1", "\n=1", "  =1", "＝1", "＋1", "－1", "＠a"]


@pytest.mark.parametrize("text", [*FORMULAS, "", "a=1", "a\n=1", "https://www.example.com/", None])
def test_a_formula_stays_text_in_python_and_in_sql(text):
    ((in_sql,),) = duckdb.execute(f"SELECT {csv_cell_sql('?::TEXT')}", [text]).fetchall()
    assert csv_cell(text) == in_sql == (f"'{text}" if text in FORMULAS else text)
