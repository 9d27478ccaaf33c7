"""A module for each rule. `linting/registry.py` lists them."""
