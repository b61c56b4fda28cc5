"""Folders of footage, as people and published data sets lay them out."""
