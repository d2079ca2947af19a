"""One self-contained HTML page that shows a memory on any day."""
