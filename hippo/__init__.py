"""A team's memory for coding agents, kept in the team's git repository.

`Brain` and `HippoError` are the library. Every other module is private and may change.
"""

from hippo.brain import Brain
from hippo.errors import HippoError

__version__ = "0.1.0"
__all__ = ["Brain", "HippoError", "__version__"]
