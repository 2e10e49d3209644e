"""Chapter 1: who influences whom, from messages and steps or from cascades (Phan et al. 2014).

The paper's method is :class:`CPP`, which it compares with :class:`CSI`. The recommended model is
:class:`InfluenceBlocks`, and :func:`detect_influence` says whether there is any influence to find.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
