"""How much poison can do to an ordinary linear model (Suya, Zhang, Tian, Evans 2023)."""
