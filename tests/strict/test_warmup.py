"""What `shoal warmup` leaves behind. It must have been run, and nothing else before it."""

import importlib
import pkgutil

from numba.core.dispatcher import Dispatcher

import shoal
from shoal.cli.rehearsals import rehearse
from shoal.cli.warmup import KINDS
from shoal.compute.observer import Compiling, observing


def test_warmup_has_compiled_every_kernel():
    events = []
    with observing(lambda event: isinstance(event, Compiling) and events.append(event)):
        for kind in KINDS:
            rehearse(kind)
    assert not events
    names = [it.name for it in pkgutil.walk_packages(shoal.__path__, "shoal.")]
    modules = [importlib.import_module(name) for name in names if name != "shoal.__main__"]
    kernels = {
        it for module in modules for it in vars(module).values() if isinstance(it, Dispatcher)
    }
    assert len(kernels) > 100
    unreached = sorted(f"{it.__module__}.{it.__name__}" for it in kernels if not it.signatures)
    assert not unreached, " ".join(unreached)
