"""From settings, a budget and a threat to a description of a model, and from that to the model."""
