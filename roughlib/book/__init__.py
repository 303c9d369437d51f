"""What turns the library into a book: the chapters' helpers, the command and the site."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
