"""One module for each table of figures in the docs, with a function ``rows()`` that measures it."""
