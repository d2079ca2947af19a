"""Works out which entries apply to a tool call. It runs on every call, so it imports SQLite only when it must."""
