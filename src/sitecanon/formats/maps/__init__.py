"""Redirect maps, which say where each old URL should lead."""
