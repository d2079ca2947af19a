"""The one writer: it validates, authorises, redacts and appends."""
