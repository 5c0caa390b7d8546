"""HACK's daemon, which runs on the PyTorch of this environment. `hack` is the package to call it with."""
