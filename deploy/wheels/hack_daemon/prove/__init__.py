"""`hack-prove`: checks HACK on one device, times it beside PyTorch, and writes a report. See docs/prove.md."""
