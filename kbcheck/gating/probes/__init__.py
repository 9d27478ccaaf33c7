"""Questions made from the notes themselves, which guard the notes that no gold row names."""
