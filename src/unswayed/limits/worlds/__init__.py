"""Tasks from the five worlds of robust learning (Bubeck, Lee, Price, Razenshteyn), as generators."""
