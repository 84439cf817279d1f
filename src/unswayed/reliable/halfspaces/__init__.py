"""Halfspaces: exact in the plane, and by proven bounds in any dimension.

A halfspace gives one label where w·x + c > 0 and the other where it is below 0. A score of 0 gets
one fixed label of the two; which one makes no difference, since on finitely many points a small
change of c leaves no score at 0. The constant rules, w = 0, are included.
"""
