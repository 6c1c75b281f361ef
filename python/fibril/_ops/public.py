"""Every public function of this folder. Each module lists its own in `__all__`."""

# ruff: noqa: F403

from fibril._ops.algebra import *
from fibril._ops.cell_functions import *
from fibril._ops.covariance import *
from fibril._ops.create import *
from fibril._ops.cumulative import *
from fibril._ops.diagonals import *
from fibril._ops.differences import *
from fibril._ops.elementwise import *
from fibril._ops.indexing import *
from fibril._ops.join import *
from fibril._ops.like import *
from fibril._ops.moves import *
from fibril._ops.nonzero import *
from fibril._ops.order import *
from fibril._ops.products import *
from fibril._ops.reduce.equality import *
from fibril._ops.reduce.extremes import *
from fibril._ops.reduce.moments import *
from fibril._ops.reduce.norms import *
from fibril._ops.reduce.totals import *
from fibril._ops.repeats import *
from fibril._ops.sets import *
from fibril._ops.shapes import *
from fibril._ops.stored import *
