"""What a notebook shows of a model and of its rows. It is plain HTML, with no script and nothing to fetch."""
