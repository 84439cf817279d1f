"""Fitting on Dask, for Parquet files that one machine cannot hold."""
