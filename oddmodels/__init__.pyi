from ._core import Diagram as Diagram
from ._core import FormulationError as FormulationError
from ._core import InfeasibleError as InfeasibleError
from ._core import InputError as InputError
from ._core import Leaf as Leaf
from ._core import Node as Node
from ._core import OddError as OddError
from ._core import Problem as Problem
from ._core import Skeleton as Skeleton
from ._core import SolverError as SolverError
from ._core import Split as Split
from ._core import rule as rule

__version__: str
