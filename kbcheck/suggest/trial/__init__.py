"""What a move gains and costs, measured on the index."""
