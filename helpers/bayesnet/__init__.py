"""Chapter 4: Bayesian networks from surveys with drop-out (Tummers et al. 2020).

The paper's method is :meth:`StructuralEM.as_published`, beside :class:`MeanImputation` and
:class:`MultipleImputation`. The recommended model is :class:`StructuralEM` with its defaults, and
:func:`bootstrap_arcs` says which of its arcs another sample of people would give too.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
