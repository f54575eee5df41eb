"""`greenroom corpus`: its matrix, its scorecard, and the evaluation of authoring."""
