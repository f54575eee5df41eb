"""`greenroom doctor`: what is wrong with a plugin, its policy and its store."""
