"""Reductions. Each gives a tensor, or a NumPy scalar when no axis is left."""

# ruff: noqa: F403

from fibril._ops.reduce.equality import *
from fibril._ops.reduce.extremes import *
from fibril._ops.reduce.moments import *
from fibril._ops.reduce.norms import *
from fibril._ops.reduce.totals import *
