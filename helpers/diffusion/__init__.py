"""Chapter 2: whom to target in a school class (Araújo et al. 2018).

The paper's method is :class:`DiffusionModel`, :func:`calibrate_as_published` and the ``"greedy"``
strategy of :func:`select_targets`. The recommended one is :func:`recommend`. It uses the model
only if :func:`peer_effect` finds that friends matter and :func:`calibrate` that the model
forecasts.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
