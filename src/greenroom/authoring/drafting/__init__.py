"""From a brief to a flow, or to the questions that stand between them."""
