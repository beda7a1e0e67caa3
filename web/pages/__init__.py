"""One module a page: each handler takes a Visit, makes a library call, and renders or redirects."""
