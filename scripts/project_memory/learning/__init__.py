"""Makes lessons and skills from the commands that worked in an agent's transcripts."""
