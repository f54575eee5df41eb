"""`greenroom node`: running one, and listing them."""
