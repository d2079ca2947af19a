"""Questions about the records: paths compiled to SQL, and the story of one record or period."""
