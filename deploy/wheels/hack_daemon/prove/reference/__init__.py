"""The method in plain PyTorch, which `hack-prove` and the benchmarks measure HACK against."""
