"""How a problem is written as a MILP. Import the everyday API from `oddmodels`."""

import oddmodels  # noqa: F401  (an old pickle may begin here, and needs `runtime.moved`)
