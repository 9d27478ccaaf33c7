"""The scorers: the keyword index, the text index, and their fusion."""
