"""Findings as people read them: in a terminal, a browser, a spreadsheet and the manual."""
