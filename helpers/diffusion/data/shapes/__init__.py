"""The shapes in which nominations are kept, each unfolded to one row per nomination.

Results keep the file's row numbers as their index, so that other columns can be joined on.
"""
