"""What runs in the child process that has PyTorch. Each task is a module with a function `measure`."""
