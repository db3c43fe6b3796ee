"""The tool's steps and commands, as functions of arrays. They are made from the steps' own declarations."""

from kopix import _core
from kopix._steps import function_for

_functions = {function.__name__: function for function in map(function_for, _core.declare_steps())}
globals().update(_functions)
# kopix.fft is a module, which can be called as that step.
__all__ = [name for name in _functions if name != "fft"]
