"""The HTML report. Jinja writes what is read first; scripts build the views that search the tables of `data`."""
