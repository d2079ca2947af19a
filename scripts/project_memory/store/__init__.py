"""Finding, opening, migrating, reading and backing up the file."""
