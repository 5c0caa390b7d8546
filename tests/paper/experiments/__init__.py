"""Each module has `run(study, page)`, and its first line is its title."""
