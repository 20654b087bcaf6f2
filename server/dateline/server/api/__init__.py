"""The RPCs. Before any servicer, `interceptor` holds each call to its line in `rules`."""
