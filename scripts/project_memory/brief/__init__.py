"""What is put before the agent unasked: the brief and the reminder."""
