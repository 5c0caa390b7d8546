"""HACK's benchmarks. `./run bench --help` lists them."""
