"""Records in and out: JSON Lines, tables, exports and notes."""
