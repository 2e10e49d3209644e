"""Chapter 2: whom to target in a school class (Araújo et al. 2018).

The paper's method is :class:`DiffusionModel`, :func:`calibrate_as_published` and the ``"greedy"``
strategy of :func:`select_targets`. The recommended one is :func:`recommend`, and
:func:`calibrate` says whether a follow-up supports the model at all.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
