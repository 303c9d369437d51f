"""Two rough-set recommenders, as small as the papers allow.

The public names are listed in `__init__.pyi`. They load on first use, so the command starts fast.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
