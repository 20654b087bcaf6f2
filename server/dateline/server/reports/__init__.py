"""Which stories are doing well: from a request to its reply, for the API and the console alike."""
