"""One module per family of failures. A check registers itself with `@check`."""
