"""Makes the wheels of hackctl and the daemon from a finished build. `./run wheel` calls it."""
