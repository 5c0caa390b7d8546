"""The parts of the proof. Each is a module with a function `run`."""
