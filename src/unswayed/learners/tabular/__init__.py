"""The default learner for raw tables: a Gaussian process inside each partition.

Its kernel adds a linear part, over numbers, categories and prose, to a curved part that falls
with a weighted Manhattan distance. Everything about it, from which columns are prose to the
scale of the target, is decided from one partition's rows.
"""
