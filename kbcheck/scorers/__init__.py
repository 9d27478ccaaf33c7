"""Other ways to rank a fleet's notes, for `compare` and `route --method`. No hook loads them."""
