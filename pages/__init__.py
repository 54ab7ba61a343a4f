"""One file for each page, named as its URL path. What they share is in `ui`."""
