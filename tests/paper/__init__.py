"""The experiments of the paper that introduced HACK, and two beyond it. docs/reproduction.md describes them."""
