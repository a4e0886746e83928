"""REST for core's rows, and the pieces that every app's REST is made of."""
