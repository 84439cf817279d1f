"""Reading and writing files. No data row can change how another is read."""
