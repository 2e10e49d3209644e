"""Chapter 1: who influences whom, from messages and steps or from cascades (Phan et al. 2014).

The paper's method is :class:`CPP`, which it compares with :class:`CSI`. The recommended methods
are :func:`effect_on_steps`, for how many steps a message adds, and :class:`InfluenceBlocks`, for
whose messages move whom.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
